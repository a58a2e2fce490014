#include "ensemble/cuda/gpu_engine.hpp"
#include "gpu/survey.hpp"
#include "warpstep/error.hpp"

namespace warpstep::ensemble::cuda {

std::unique_ptr<Engine> make_engine(const Job& /*job*/, const std::vector<double>& /*epochs*/,
                                    const Workload& /*workload*/, GpuDevice /*device*/) {
  throw InputError("No GPU can be used: " + gpu::survey().obstacle + ".");
}

}  // namespace warpstep::ensemble::cuda
