#pragma once

#include <memory>

#include "core/device.hpp"
#include "md/convoy.hpp"
#include "md/engine.hpp"
#include "md/ranks/part.hpp"

namespace warpstep::md::cuda {

/// Throws InputError if the system does not fit the card, or if this build has no CUDA.
std::unique_ptr<Engine> make_engine(const Setting& setting, GpuDevice device, Convoy* convoy);

/// `setting` has no particles.
std::unique_ptr<ranks::Part> make_part(const Setting& setting, GpuDevice device,
                                       parallel::Communicator& ranks);
template <class Real>
std::unique_ptr<ranks::Part> make_part_in(const Setting& setting, int card,
                                          parallel::Communicator& communicator);

/// Throws InputError if this build has no CUDA.
std::shared_ptr<gpu::Dispatcher> make_dispatcher(GpuDevice device);

}  // namespace warpstep::md::cuda
