#pragma once

#include <memory>

#include "parallel/crew.hpp"
#include "run/devices.hpp"

namespace warpstep::run {

/// A follower's side of a scan's `Dealer`. It makes the runs that it is dealt on `device`.
std::unique_ptr<parallel::Servant> serve_scan(const ChosenDevice& device);

}  // namespace warpstep::run
