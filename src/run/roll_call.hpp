#pragma once

#include <memory>

#include "parallel/crew.hpp"
#include "run/devices.hpp"
#include "warpstep/run.hpp"

/// Each rank of a run chooses its own device, and all must be of one kind.
namespace warpstep::run {

/// On the leader, whose device it returns. Throws InputError if any rank has none to match.
ChosenDevice call_the_roll(const RunOptions& options, Observer& observer);

/// On a follower. The servant leaves its choice in `device`.
std::unique_ptr<parallel::Servant> answer_the_roll(const RunOptions& options, ChosenDevice& device);

}  // namespace warpstep::run
