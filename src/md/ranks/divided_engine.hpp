#pragma once

#include <memory>

#include "core/device.hpp"
#include "md/engine.hpp"
#include "parallel/crew.hpp"

/// An engine whose particles are divided among ranks by where they are.
namespace warpstep::md::ranks {

/// On the leader. It gives the bits of an engine on one such device.
std::unique_ptr<Engine> make_engine(const Setting& setting, const Device& device,
                                    parallel::Communicator& ranks);

/// On a follower.
std::unique_ptr<parallel::Servant> make_servant(const Device& device,
                                                parallel::Communicator& ranks);

}  // namespace warpstep::md::ranks
