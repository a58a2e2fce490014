#include "parallel/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "parallel/mpi.hpp"

namespace warpstep::parallel {
namespace {

std::optional<Communicator> joined;

std::optional<int> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return std::nullopt;
  return std::atoi(text);
}

}  // namespace

int launched_ranks() {
  if (number_in("WARPSTEP_MPI") == 0) return 1;
  // Open MPI's mpirun; MPICH's, Intel's and srun --mpi=pmi2; and srun --mpi=pmix.
  for (const auto count :
       {number_in("OMPI_COMM_WORLD_SIZE"), number_in("PMI_SIZE"),
        number_in("PMIX_RANK") ? number_in("SLURM_STEP_NUM_TASKS") : std::nullopt}) {
    if (count) return std::max(*count, 1);
  }
  return 1;
}

Communicator* world() {
  const int launched = launched_ranks();
  if (launched == 1) return nullptr;
  if (!joined) {
    std::unique_ptr<Transport> transport = mpi::start();
    if (!transport) {
      throw InputError(fmt::format(
          "Warpstep was started on {0} ranks, but this build has no MPI, so they would be {0} "
          "copies "
          "of one run. Start one, or build it with MPI (docs/ranks.md). If each is meant to make a "
          "run of its own, set WARPSTEP_MPI=0.",
          launched));
    }
    joined.emplace(std::move(transport));
    std::atexit([] { leave(1); });
  }
  if (joined->size() == 1) {
    throw InputError(fmt::format(
        "Warpstep was started on {} ranks, but its MPI library sees one. Use the mpirun of the MPI "
        "that it was built with, or the --mpi option of srun that suits that.",
        launched));
  }
  return &*joined;
}

void leave(int status) {
  if (!joined) return;
  if (joined->broken()) mpi::abort(std::max(status, 1));
  mpi::finish();
}

}  // namespace warpstep::parallel
