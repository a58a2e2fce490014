#include "gpu/survey.hpp"
#include "md/cuda/gpu_engine.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md::cuda {

std::unique_ptr<Engine> make_engine(const Setting& /*setting*/, GpuDevice /*device*/) {
  throw InputError("No GPU can be used: " + gpu::survey().obstacle + ".");
}

}  // namespace warpstep::md::cuda
