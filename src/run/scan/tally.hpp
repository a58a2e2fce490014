#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "run/scan/crew.hpp"
#include "run/scan/workshop.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Adds up the runs of a scan, into one progress and one summary.
class Tally {
 public:
  explicit Tally(std::size_t runs) : runs_(runs) {}

  /// `reports` are of all the runs that are under way or have just ended.
  void show(std::span<const Crew::Report> reports, Observer& observer);

  /// `made` is the part of its steps that a run made in this call, if it was resumed.
  void add(std::size_t run, const RunOutcome& outcome, std::optional<std::int64_t> made);
  /// With the quantities that are sums over runs, after the counts of runs that `summary` has.
  [[nodiscard]] Summary complete(Summary summary) const;

 private:
  std::size_t runs_;
  std::size_t ended_ = 0;
  double ended_work_ = 0;            ///< Of the ended runs that told their length.
  std::size_t measured_ = 0;         ///< How many those are.
  std::pair<double, double> shown_;  ///< Done, and total.

  std::optional<std::size_t> first_run_;
  Summary sum_;
  std::int64_t steps_ = 0;
  double steps_made_ = 0, particle_steps_made_ = 0;
};

}  // namespace warpstep::run
