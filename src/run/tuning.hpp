#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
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

/// The tuning of a whole run: a tuner for each stretch of like stages, its trials in a CSV file,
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
      : file_(trials), names_(std::move(names)) {}

  /// Whether the present tuner can go on with this space.
  [[nodiscard]] bool serves(const tune::Space& space) const;
  /// Starts a new tuner once so much work is done.
  void begin(const tune::Proposal& proposal, tune::WisdomKey key, std::int64_t work_done,
             std::int64_t work_left);
  /// Writes the trials since the last call, and keeps the findings so far.
  void save();

  [[nodiscard]] tune::Tuner& tuner() { return tuner_.value(); }

 private:
  TextFile file_;
  Columns names_;
  std::vector<std::string> columns_;
  std::optional<tune::Tuner> tuner_;
  std::vector<tune::Knob> knobs_;
  tune::WisdomKey key_;
  std::int64_t first_work_ = 0;
  std::size_t saved_records_ = 0;
};

}  // namespace warpstep::run
