#pragma once

#include <memory>

#include "parallel/communicator.hpp"

/// The processes that mpirun or srun started together.
namespace warpstep::parallel {

/// How many the launcher says there are, without starting MPI. One if there is no launcher, or if
/// $WARPSTEP_MPI is 0.
int launched_ranks();

/// All of them, or null if this process is alone. The first call starts MPI, if the program has
/// not, and every rank must make it. Throws InputError if this build cannot join them.
Communicator* world();

/// Ends MPI if `world` started it, and all ranks with `status` if they are broken. A process that
/// exits without the call makes it with 1.
void leave(int status);

}  // namespace warpstep::parallel
