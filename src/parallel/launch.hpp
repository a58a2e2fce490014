#pragma once

#include <memory>

#include "parallel/communicator.hpp"

/// The processes that mpirun or srun started together.
namespace warpstep::parallel {

struct Place {
  int rank = 0;
  int count = 1;
};

/// What the launcher says, without starting MPI. A process is alone if there is no launcher, if
/// $WARPSTEP_MPI is 0, or if it was started by a rank that has MPI loaded.
Place launched_as();

/// All of them, or null if this process is alone. The first call starts MPI, if the program has
/// not, and every rank must make it. Throws InputError if this build cannot join them.
Communicator* world();

/// Ends MPI if `world` started it, and all ranks with `status` if they are broken. A process that
/// exits without the call makes it with 1.
void leave(int status);

}  // namespace warpstep::parallel
