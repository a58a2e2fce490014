#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "ensemble/job.hpp"
#include "ensemble/results.hpp"
#include "ensemble/state.hpp"

namespace warpstep::ensemble {

/// A stage as devices are told it, which is the same whatever its length and its systems.
struct Brief {
  Brief(const Ensemble& ensemble, const Stage& stage);

  Job job;
  std::vector<double> epochs;  ///< As `Job::epochs` wants them.
};

/// The host's copy of the records of the systems that one stage runs, and the way between them and
/// the user's terms.
class Archive {
 public:
  /// The snapshot, the history and the brief must outlive the archive.
  Archive(Snapshot& snapshot, History& history, const Brief& brief, const Stage& stage,
          int threads);
  /// Goes on from a state that has been validated.
  Archive(Snapshot& snapshot, History& history, const Brief& brief, const StageState& state,
          int threads);

  /// It refers to the records.
  [[nodiscard]] StageState state() const;
  /// Gives each system the length of `stage`, unless one is past that end already.
  bool move_end(const Stage& stage);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const std::vector<double>& epochs() const { return epochs_; }

  /// The records of its own systems, and then those of its guests.
  [[nodiscard]] std::size_t size() const { return offsets_.size() - 1; }
  /// Where a record begins, in doubles; or where the last one ends.
  [[nodiscard]] std::uint64_t offset(std::size_t index) const { return offsets_[index]; }
  [[nodiscard]] double* data() const { return data_.get(); }
  Record operator[](std::size_t index) const { return {data() + offsets_[index], job_.layout}; }

  /// Of all the ensemble's systems, without steps.
  [[nodiscard]] Counts counts() const;
  [[nodiscard]] double expected_steps() const { return expected_steps_; }
  [[nodiscard]] double longest_duration(bool in_periods) const {
    return in_periods ? most_periods_ : longest_time_;
  }

  /// Brings the snapshot and the history, or copies of them, up to the records' last looks.
  void publish(Snapshot& snapshot, History& history) const;

  /// Keeps notes about the records from `first` on.
  void keep(std::span<const Note> notes, std::size_t first);
  /// The notes kept so far, which it then forgets.
  Findings report();

  // Until every loan has gone home, it serves only a scheduler.
  /// So many of its own systems that still run towards their aim, and which here come to rest.
  Loan lend(std::size_t count);
  void take_back(const Loan& loan);
  void host(const Loan& loan);
  /// The last loan that it was given.
  Loan send_home();

 private:
  struct Free {
    void operator()(double* data) const { std::free(data); }  // NOLINT(*-no-malloc)
  };

  /// Makes room for so many doubles. Large records keep their pages, and new ones are left for the
  /// threads to touch first.
  void resize_data(std::size_t doubles);
  /// Behind the last.
  void add_records(std::span<const double> records);
  void choose_systems(const Stage& stage);
  void write_record(std::size_t index, const Stage& stage);
  void carry_over(std::size_t index);
  void clear_singularities(std::size_t index);
  void move_end_of(std::size_t index, const Stage& stage);
  void survey();
  void read_record(std::size_t index, Snapshot& snapshot, History& history) const;
  void read_extremes(std::size_t index, Snapshot& snapshot) const;
  void report_note(const Note& note, Findings& findings);

  Snapshot& snapshot_;
  History& history_;
  int threads_;
  const Job& job_;
  const std::vector<double>& epochs_;
  std::vector<Entry> entries_;
  std::vector<std::uint64_t> offsets_{0};
  std::unique_ptr<double, Free> data_;
  std::vector<std::vector<std::size_t>> guests_;  ///< The `places` of each loan that it hosts.
  std::deque<Note> notes_;
  double expected_steps_ = 0, longest_time_ = 0, most_periods_ = 0;
};

/// Without steps.
Counts count_statuses(const Ensemble& ensemble);

/// Whether a stage runs a system that stands so.
bool takes(const Stage& stage, Status status, Reason reason);

}  // namespace warpstep::ensemble
