#pragma once

#include <string>
#include <vector>

#include "parallel/communicator.hpp"
#include "warpstep/run.hpp"

/// The command under mpirun.
namespace warpstep::cli {

/// No other command is shared.
bool is_a_run(const std::vector<std::string>& words);

/// The ranks that share a run, if all were given the same one.
parallel::Communicator* ranks_sharing(const std::vector<std::string>& words, Observer& observer);

/// The leader's exit status, with which every rank ends.
int leave_together(parallel::Communicator* ranks, int status);

}  // namespace warpstep::cli
