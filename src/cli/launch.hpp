#pragma once

#include <string>
#include <vector>

#include "parallel/communicator.hpp"

/// The command under mpirun.
namespace warpstep::cli {

/// The ranks that share this command. Only `run` is shared, and only if all were given the same
/// one.
parallel::Communicator* ranks_sharing(const std::vector<std::string>& words);

/// The leader's exit status, with which every rank ends.
int leave_together(parallel::Communicator* ranks, int status);

}  // namespace warpstep::cli
