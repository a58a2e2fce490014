#include "parallel/launch.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "parallel/mpi.hpp"

namespace warpstep::parallel {
namespace {

std::optional<Communicator> joined;
pid_t joined_by = 0;  ///< A fork inherits the exit handler, and must not end its parent's MPI.

/// The variables by which a launcher tells a process its place.
struct Launcher {
  const char* rank;
  const char* count;
};

/// Slurm sets none of these for a batch script, which is one process.
constexpr std::array launchers = {
    Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},  // Open MPI's mpirun.
    Launcher{"PMI_RANK", "PMI_SIZE"},                // MPICH's and Intel's; srun --mpi=pmi2.
    Launcher{"PMIX_RANK", "SLURM_STEP_NUM_TASKS"}};  // srun --mpi=pmix.

std::optional<int> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return std::nullopt;
  return std::atoi(text);
}

/// Empty if it cannot be read.
std::string about_process(int process, std::string_view topic) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", process, topic)).rdbuf();
  return text.str();
}

/// A rank's children inherit its variables, but only one process can start MPI in its place. So a
/// shell or a profiler passes the place on, and a program that has loaded MPI keeps it.
bool place_is_an_ancestors(const Launcher& launcher) {
  const std::string entry =
      fmt::format("{0}{1}={2}{0}", '\0', launcher.rank, number_in(launcher.rank).value_or(0));
  constexpr std::string_view parent_key = "\nPPid:";
  for (int process = getppid(); process > 0;) {
    if (('\0' + about_process(process, "environ")).find(entry) == std::string::npos) break;
    if (about_process(process, "maps").find("/libmpi") != std::string::npos) return true;
    const std::string status = about_process(process, "status");
    const std::size_t key = status.find(parent_key);
    process = key == std::string::npos ? 0 : std::atoi(&status[key + parent_key.size()]);
  }
  return false;
}

}  // namespace

Place launched_as() {
  if (number_in("WARPSTEP_MPI") == 0) return {};
  for (const Launcher& launcher : launchers) {
    const std::optional<int> rank = number_in(launcher.rank), count = number_in(launcher.count);
    if (!rank || !count) continue;
    return *count > 1 && !place_is_an_ancestors(launcher) ? Place{*rank, *count} : Place{};
  }
  return {};
}

Communicator* world() {
  const int launched = launched_as().count;
  if (launched == 1) return nullptr;
  if (!joined) {
    std::unique_ptr<Transport> transport = mpi::start();
    if (!transport) {
      throw InputError(
          fmt::format("Warpstep was started on {0} ranks, but this build has no MPI, so they would "
                      "be {0} copies of one run. Start one, or build it with MPI (docs/ranks.md). "
                      "If each is meant to make a run of its own, set WARPSTEP_MPI=0.",
                      launched));
    }
    joined.emplace(std::move(transport));
    joined_by = getpid();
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
  if (joined_by != getpid()) return;
  if (joined->broken()) mpi::abort(std::max(status, 1));
  mpi::finish();
}

}  // namespace warpstep::parallel
