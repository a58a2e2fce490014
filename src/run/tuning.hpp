#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "run/csv.hpp"
#include "warpstep/tune/tuner.hpp"
#include "warpstep/tune/wisdom.hpp"

namespace warpstep::run {

/// The version and the compiler: plans that were found under another need not hold.
std::string build_identity();

/// A tuner that starts from what earlier runs found.
tune::Tuner recall_tuner(const tune::Proposal& proposal, const tune::WisdomKey& key,
                         std::int64_t expected_work);

/// The tuning of a whole run: a tuner for each kind of stage, its trials in a CSV file,
/// and its findings kept for later runs.
class Tuning {
 public:
  /// What the file calls the work before a trial, the work in it, and the time for a unit of work.
  struct Columns {
    std::string start = "work_before";
    std::string work = "work";
    std::string price = "seconds_per_work";
  };

  Tuning(const std::filesystem::path& trials, Columns names)
      : file_(std::in_place, trials, io::Existing::keep), names_(std::move(names)) {}
  /// Writes no file of trials.
  Tuning() = default;

  /// For a run that shares its device, whose times say little of its plans. Tuners begun from now
  /// on leave the first guess only if it fails, and neither recall nor keep findings.
  void keep_to_guesses() { guesses_only_ = true; }

  /// Whether the present tuner can go on with this space.
  [[nodiscard]] bool serves(const tune::Space& space) const;
  /// Starts a new tuner once so much work is done. `kind` names its work for `resume`.
  void begin(const tune::Proposal& proposal, tune::WisdomKey key, std::int64_t work_done,
             std::int64_t work_left, std::string kind = "");
  /// Goes on with the present tuner or a recent one, if one is of this kind and serves the space.
  bool resume(std::string_view kind, const tune::Space& space, std::int64_t work_done);
  /// Writes the trials since the last call, and keeps the findings so far.
  void save();

  [[nodiscard]] tune::Tuner& tuner();

 private:
  struct Search {
    tune::Tuner tuner;
    std::string kind;
    std::vector<tune::Knob> knobs;
    tune::WisdomKey key;
    std::int64_t others_work = 0;  ///< The run's work that it has not seen.
    std::int64_t set_aside_at = 0;
    std::size_t written_records = 0, kept_records = 0;
    bool used = false;  ///< Since its findings were kept.

    [[nodiscard]] bool serves(const tune::Space& space) const;
    void keep();
  };

  void set_aside(std::int64_t work_done);
  void write_trials();

  std::optional<TextFile> file_;
  Columns names_;
  bool guesses_only_ = false;
  std::vector<std::string> columns_;
  std::size_t width_ = 0;       ///< Of the file's rows.
  std::list<Search> searches_;  ///< The present one first, and then by how recent they are.
};

}  // namespace warpstep::run
