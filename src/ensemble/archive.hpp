#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "ensemble/job.hpp"
#include "ensemble/results.hpp"

namespace warpstep::ensemble {

/// What one stage hands to the next, beside the snapshot.
struct History {
  struct Account {
    double period = 0;  ///< The innermost; zero until a stage has taken the system.
    double energy_scale = 0, energy_change = 0;  ///< Times G.
  };
  /// The last radial velocity, and the system's own time then, which may differ by rounding.
  struct Epoch {
    double asked = 0;
    double reached = infinity;
  };
  struct Transits {
    std::int64_t count = 0;
    double last = infinity;
  };

  std::vector<Account> accounts;   ///< For each system.
  std::vector<Transits> transits;  ///< For each body, once a stage has asked.
  std::vector<Epoch> epochs;       ///< For each system, likewise.
};

/// The host's copy of the records of the systems that one stage runs, and the way between them and
/// the user's terms.
class Archive {
 public:
  /// The snapshot and the history must outlive the archive.
  Archive(Snapshot& snapshot, History& history, const Stage& stage, int threads);

  [[nodiscard]] const Job& job() const { return job_; }
  /// As `Job::epochs` wants them.
  [[nodiscard]] const std::vector<double>& epochs() const { return epochs_; }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  /// Where a record begins, in doubles; or where the last one ends.
  [[nodiscard]] std::uint64_t offset(std::size_t index) const { return offsets_[index]; }
  [[nodiscard]] double* data() const { return data_.get(); }
  Record operator[](std::size_t index) const { return {data() + offsets_[index], job_.layout}; }

  /// Systems that ended before any device saw them are among these.
  [[nodiscard]] const Counts& counts_at_start() const { return counts_; }
  [[nodiscard]] double expected_steps() const { return expected_steps_; }
  [[nodiscard]] double longest_duration(bool in_periods) const {
    return in_periods ? most_periods_ : longest_time_;
  }

  /// Brings the snapshot and the history up to the records' last looks.
  void publish();

  /// Keeps notes about the records from `first` on.
  void keep(std::span<const Note> notes, std::size_t first);
  /// The notes kept so far, which it then forgets.
  Findings report();

 private:
  /// What no kernel changes.
  struct Entry {
    std::size_t system;
    double origin, direction, end_time;
  };

  void choose_systems(const Stage& stage);
  void write_record(std::size_t index, const Stage& stage);
  void carry_over(std::size_t index);
  void clear_singularities(std::size_t index);
  void read_record(std::size_t index);
  void read_extremes(std::size_t index);
  void report_note(const Note& note, Findings& findings);

  Snapshot& snapshot_;
  History& history_;
  int threads_;
  Job job_;
  std::vector<double> epochs_;
  std::vector<Entry> entries_;
  std::vector<std::uint64_t> offsets_{0};
  std::unique_ptr<double[]> data_;  // NOLINT(*-avoid-c-arrays): threads are the first to touch it.
  std::deque<Note> notes_;
  Counts counts_;
  double expected_steps_ = 0, longest_time_ = 0, most_periods_ = 0;
};

/// Whether a stage runs a system that stands so.
bool takes(const Stage& stage, Status status, Reason reason);

}  // namespace warpstep::ensemble
