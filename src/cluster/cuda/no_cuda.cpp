#include "cluster/engine.hpp"
#include "gpu/survey.hpp"
#include "warpstep/error.hpp"

namespace warpstep::cluster::cuda {

std::unique_ptr<Engine> make_engine(const Outset& /*outset*/, GpuDevice /*device*/) {
  throw InputError("No GPU can be used: " + gpu::survey().obstacle + ".");
}

std::unique_ptr<ForceSum> make_force_sum(GpuDevice /*device*/, Precision /*precision*/) {
  throw InputError("No GPU can be used: " + gpu::survey().obstacle + ".");
}

}  // namespace warpstep::cluster::cuda
