#include "ensemble/cuda/kernels.hpp"
#include "ensemble/cuda/shape.hpp"
#include "ensemble/cuda/teams.cuh"

namespace warpstep::ensemble::cuda {
namespace {

using namespace physics;

template <class Integrator>
__global__ __launch_bounds__(max_block_size,
                             2) void visit_in_teams(const __grid_constant__ Store store,
                                                    const __grid_constant__ Job job,
                                                    const Errand errand, const Crowd crowd) {
  extern __shared__ double shared[];
  const unsigned teams = blockDim.x / crowd.lanes;
  const unsigned team = threadIdx.x / crowd.lanes;
  const std::size_t first = std::size_t{blockIdx.x} * teams + team;
  double* workspace = shared + team * crowd.workspace_size;
  if (may_outgrow_shared(Integrator::method, is_dual<typename Integrator::Number>) &&
      crowd.workspaces != nullptr) {
    workspace = crowd.workspaces + first * crowd.workspace_size;
  }
  auto* rows = reinterpret_cast<Lanes::Slot<typename Integrator::Row>*>(workspace);
  const System<Integrator, Lanes> system{
      {Lanes::of(crowd.bodies, crowd.lanes), reinterpret_cast<Watched*>(rows + crowd.bodies)},
      rows};

  for (std::size_t place = first; system.for_any(place < crowd.count); place += gridDim.x * teams) {
    const bool live = place < crowd.count;
    const std::uint32_t index = crowd.systems[live ? place : crowd.count - 1];
    const RecordPort port(store, job, index, live);
    visit(system, port, job, errand);
    system.once([&] {
      if (live) dismiss(store, job, errand, index);
    });
  }
}

}  // namespace

const void* team_kernel(Method method, bool megno) {
  return with_integrator(method, megno, []<class Integrator>(std::type_identity<Integrator>) {
    return reinterpret_cast<const void*>(visit_in_teams<Integrator>);
  });
}

}  // namespace warpstep::ensemble::cuda
