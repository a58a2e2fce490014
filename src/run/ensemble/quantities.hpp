#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ensemble/results.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// What the log needs of a snapshot. Those of different systems add up.
struct Gauges {
  struct Clock {
    bool is_active = false;
    double elapsed = 0;
    std::size_t system = 0;
    double time = 0;
  };

  double largest_error = 0;
  std::vector<double> active_errors;
  /// The first that has gone furthest, among the systems that have not stopped if there are any.
  std::optional<Clock> furthest;

  void add(const Clock& clock);
  void add(const Gauges& other);
  [[nodiscard]] double time() const { return furthest ? furthest->time : 0; }

  friend auto fields(Gauges& gauges) {
    return std::tie(gauges.largest_error, gauges.active_errors, gauges.furthest);
  }
};

Gauges gauges_of(const ensemble::Snapshot& snapshot, std::span<const double> start_times);

/// Under the names that log.csv, summary.json and the benchmark share. `active` counts the systems
/// that have not stopped, whether or not they are at the end of a stage.
std::vector<Quantity> name_quantities(Gauges gauges, const ensemble::Counts& counts);
std::vector<Quantity> ensemble_log_row(Gauges gauges, const ensemble::Counts& counts);

/// All but the device, the plan, the folder and whether it has finished.
Summary summarise_ensemble(const ensemble::Snapshot& snapshot, const ensemble::Counts& counts,
                           std::span<const double> start_times, double seconds);

/// A warning if systems blew up, and one if their energy is ruined. Without `labels` they go by
/// their numbers. `events` says where those are found.
std::array<std::optional<std::string>, 2> doubts_about(const ensemble::Snapshot& snapshot,
                                                       std::span<const std::string> labels,
                                                       std::string_view events);

}  // namespace warpstep::run
