#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "warpstep/tune/space.hpp"
#include "warpstep/tune/tuner.hpp"

namespace warpstep::tune {

/// What findings were measured on. The three texts must match for an entry to be used at all.
struct WisdomKey {
  std::string device;    ///< "NVIDIA H100 80GB HBM3", or a processor with its target and threads.
  std::string build;     ///< The program's version.
  std::string workload;  ///< Its kind: "md mixed nve".
  /// Positive measures of the workload, such as particles and density. The distance between two
  /// workloads is the sum of |log(a / b)| over these, and under 0.1 they count as the same.
  std::map<std::string, double> sizes{};
};

/// Findings kept on disk, which many jobs may read and write at once. It is only a cache: whatever
/// is damaged, foreign or read-only is passed over, and nothing here throws for it.
class Wisdom {
 public:
  /// $WARPSTEP_CACHE, else $XDG_CACHE_HOME/warpstep, else ~/.cache/warpstep; empty with no home.
  static std::filesystem::path default_folder();

  /// With an empty path nothing is kept.
  explicit Wisdom(std::filesystem::path folder = default_folder()) : folder_(std::move(folder)) {}

  /// The nearest entry, for `TunerOptions::earlier`. Among equals, one for the same space wins.
  [[nodiscard]] std::optional<Findings> recall(const WisdomKey& key, const Space& space) const;
  /// Keeps `Tuner::findings`, unless they are empty, and says whether they were written.
  bool remember(const WisdomKey& key, const Findings& findings) const;  // NOLINT(*-nodiscard)

 private:
  std::filesystem::path folder_;
};

}  // namespace warpstep::tune
