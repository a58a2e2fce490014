#include "ensemble/cuda/kernels.hpp"
#include "ensemble/cuda/shape.hpp"
#include "ensemble/cuda/teams.cuh"

namespace warpstep::ensemble::cuda {
namespace {

using namespace physics;

template <class Number, Duties duties, int bodies>
__global__ __launch_bounds__(max_block_size,
                             1) void run_in_registers(const __grid_constant__ Store store,
                                                      const __grid_constant__ Job job,
                                                      const Errand errand, const Crowd crowd) {
  const std::uint32_t place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place >= crowd.count) return;
  const std::uint32_t index = crowd.systems[place];
  typename WisdomHolman<Number>::Row rows[bodies];
  Watched watched[bodies];
  const System<WisdomHolman<Number>, Solo<bodies>, duties> system{{{}, watched}, rows};
  const RecordPort port(store, job, index, true);
  visit(system, port, job, errand);
  dismiss<false>(store, job, errand, index);
}

template <class Number, Duties duties, int bodies = fewest_in_registers>
const void* kernel_for(int size) {
  if constexpr (has_register_kernel(is_dual<Number>, duties == Duties::watching, bodies)) {
    return size == bodies ? reinterpret_cast<const void*>(run_in_registers<Number, duties, bodies>)
                          : kernel_for<Number, duties, bodies + 1>(size);
  } else {
    return nullptr;
  }
}

}  // namespace

const void* register_kernel(bool megno, bool watches, int bodies) {
  if (watches) {
    return megno ? kernel_for<Dual, Duties::watching>(bodies)
                 : kernel_for<double, Duties::watching>(bodies);
  }
  return megno ? kernel_for<Dual, Duties::stepping>(bodies)
               : kernel_for<double, Duties::stepping>(bodies);
}

}  // namespace warpstep::ensemble::cuda
