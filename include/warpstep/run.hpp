#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "warpstep/error.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep {

namespace parallel {
class Communicator;
}

/// The processes that mpirun or srun started together, or null if this one is alone. Every one must
/// make the call, which starts MPI unless the program has. Throws InputError in a build without it.
parallel::Communicator* all_ranks();

struct RunOptions {
  /// Each is "KEY=VALUE", such as "system.cells=20", and acts as if typed in the run file.
  std::vector<std::string> overrides{};
  std::string device = "auto";  ///< "auto", "cpu", "gpu" or "gpu:N".
  int threads = 0;              ///< Zero stands for the cores that the process may use.
  bool overwrite = false;       ///< Replace the results that the output folder holds.
  /// Go on from the output folder's checkpoint, or start afresh if it has none.
  bool resume = false;
  /// Stop with a checkpoint before the call has lasted so long.
  std::optional<double> max_seconds{};
  /// With `all_ranks()`, every rank makes the same call and they share the run. The first alone
  /// reads, writes and tells its observer; all return the summary, or throw the error.
  parallel::Communicator* ranks = nullptr;
};

struct Progress {
  std::string_view stage;  ///< Its name, or its number from 0.
  std::int64_t done = 0;   ///< Steps, over all stages.
  std::int64_t total = 0;
  /// Where a run goes by time, as gravity does: the time reached. `done` and `total` then count
  /// equal parts of the run's length, not steps.
  std::optional<double> time{};
};

/// Hears from a run, on the thread that called it. The library itself prints nothing.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void note(std::string_view /*text*/) {}
  /// Something that is allowed, and may not be what was meant.
  virtual void warn(std::string_view /*text*/) {}
  virtual void progress(const Progress& /*progress*/) {}
  /// Asked between batches of steps. True ends the run early, with its state in checkpoint.gsd.
  [[nodiscard]] virtual bool stop_requested() const { return false; }
  /// Asked likewise. Whenever the count has grown, the run writes a checkpoint and goes on.
  [[nodiscard]] virtual int checkpoints_requested() const { return 0; }
};

struct Quantity {
  std::string name;
  std::variant<std::int64_t, double> value;
};

/// The state at the end of a run. Energies are totals.
struct Summary {
  std::string kind;
  std::string device;
  int ranks = 1;
  std::int64_t particles = 0;
  double time = 0;
  double seconds = 0;  ///< Of stepping only, tuning included.
  tune::Plan plan;
  std::uint64_t state_hash = 0;
  bool finished = true;  ///< False if the observer stopped the run.
  std::filesystem::path folder;
  /// What this kind of run reports, under the names of summary.json.
  std::vector<Quantity> quantities;
  /// Whether it sums up the runs of a scan. `quantities` then counts those runs.
  bool scan = false;

  /// Throws std::out_of_range for a name that is not among `quantities`.
  [[nodiscard]] double quantity(std::string_view name) const;
  /// The text of summary.json.
  [[nodiscard]] std::string json() const;
};

/// Runs a run file and writes its output folder. Throws InputError before anything is written, or
/// RunError, after which the output so far is readable.
Summary run_file(const std::filesystem::path& file, const RunOptions& options, Observer& observer);
Summary run_file(const std::filesystem::path& file, const RunOptions& options = {});

/// The same for the text of a run file. Its paths are relative to the working folder, and its
/// output folder is warpstep.out unless it names another.
Summary run_text(std::string_view toml, const RunOptions& options, Observer& observer);
Summary run_text(std::string_view toml, const RunOptions& options = {});

}  // namespace warpstep
