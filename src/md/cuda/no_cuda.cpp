#include "gpu/survey.hpp"
#include "md/cuda/gpu_engine.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md::cuda {
namespace {

[[noreturn]] void refuse_gpu() {
  throw InputError("No GPU can be used: " + gpu::survey().obstacle + ".");
}

}  // namespace

std::unique_ptr<Engine> make_engine(const Setting& /*setting*/, GpuDevice /*device*/,
                                    Convoy* /*convoy*/) {
  refuse_gpu();
}

std::unique_ptr<ranks::Part> make_part(const Setting& /*setting*/, GpuDevice /*device*/,
                                       parallel::Communicator& /*ranks*/) {
  refuse_gpu();
}

std::shared_ptr<gpu::Dispatcher> make_dispatcher(GpuDevice /*device*/) { refuse_gpu(); }

}  // namespace warpstep::md::cuda
