#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "run/md/rung.hpp"
#include "run/scan/points_table.hpp"
#include "run/scan/scan.hpp"
#include "run/scan/venue.hpp"

namespace warpstep::run {

/// What can be learnt of one run of a scan without making it.
struct Inspection {
  // These three are found for a point's first replica.
  std::string kind;
  std::int64_t particles = 0;
  std::optional<md::Workload> workload;  ///< For molecular dynamics on a card.

  std::optional<Rung> rung;  ///< Under tempering.
  /// `waiting`, or what an earlier attempt left, which is `stopped` or `finished`.
  RunStatus past = RunStatus::waiting;
};

inline auto fields(Inspection& inspection) {
  auto& [kind, particles, workload, rung, past] = inspection;
  return std::tie(kind, particles, workload, rung, past);
}

/// Validates the runs of a scan, and writes nothing.
class Inspector {
 public:
  Inspector(const Scan& scan, Settings& settings, const Venue& venue);

  /// Replicas differ in their seeds alone, so the first stands for all unless they have a past.
  [[nodiscard]] bool needs_inspecting(std::size_t run) const;
  /// On any thread. Throws InputError.
  Inspection inspect(std::size_t run, const RunOptions& options, Observer& observer);
  /// As `Kind::plan` gives it, once run 0 has been inspected here.
  [[nodiscard]] const Node& first_plan() const { return first_plan_; }

 private:
  [[nodiscard]] bool resumes(std::size_t run) const;
  void inspect_model(std::size_t run, Inspection& inspection);
  RunStatus try_resuming(std::size_t run, const RunOptions& options, Observer& observer) const;

  const Scan& scan_;
  const Venue& venue_;
  std::optional<Field> tempering_;
  std::mutex mutex_;  ///< For `tempering_`, which is not constant to its readers.
  Node first_plan_;
};

}  // namespace warpstep::run
