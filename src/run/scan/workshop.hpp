#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <tuple>
#include <vector>

#include "md/convoy.hpp"
#include "run/md/company.hpp"
#include "run/md/tempering.hpp"
#include "run/scan/crew.hpp"
#include "run/scan/inspector.hpp"
#include "run/scan/ladders.hpp"
#include "run/scan/stage_means.hpp"
#include "run/scan/venue.hpp"

namespace warpstep::run {

/// What can be done with a run of a scan, and what the job's result then is.
enum class ScanTask : std::uint8_t {
  inspect,  ///< An `Inspection`.
  recall,   ///< The `RunOutcome` of one that had finished before.
  make,     ///< Its `RunOutcome`.
};

/// What a scan keeps of a run that has finished or stopped.
struct RunOutcome {
  bool finished = false;
  std::uint64_t state_hash = 0;
  std::int64_t particles = 0;
  std::int64_t steps = 0;  ///< Of molecular dynamics.
  double time = 0;
  tune::Plan plan{};
  StageMeans means{};  ///< If it has finished.
};

inline auto fields(RunOutcome& outcome) {
  auto& [finished, state_hash, particles, steps, time, plan, means] = outcome;
  return std::tie(finished, state_hash, particles, steps, time, plan, means);
}

/// Of runs that share a card.
struct CardUse {
  double seconds = 0;
  std::int64_t launches = 0;
};

/// All that one rank needs to take on any run of a scan. Each is an ordinary run on its device.
class Workshop {
 public:
  /// `settings` are as `scan` has left them.
  Workshop(const Scan& scan, Settings& settings, std::vector<Party> parties, Venue venue);

  [[nodiscard]] const Scan& scan() const { return scan_; }
  [[nodiscard]] Settings& settings() const { return settings_; }
  [[nodiscard]] const std::vector<Party>& parties() const { return parties_; }
  [[nodiscard]] const Venue& venue() const { return venue_; }
  [[nodiscard]] const Inspector& inspector() const { return inspector_; }

  /// Decides how many runs go at once, which is one until then.
  void expect(const Demand& demand);
  /// A ladder goes whole, even if that is more than planned.
  [[nodiscard]] Capacity capacity() const;
  /// Before any run is made or recalled. `rungs` has each run's under tempering. Throws InputError.
  void prepare(const std::vector<Rung>& rungs);

  [[nodiscard]] Crew crew_for(ScanTask task);
  /// Nothing if the runs go without a convoy.
  [[nodiscard]] std::optional<CardUse> card_use() const;

 private:
  RunOutcome make(std::size_t run, const RunOptions& options, Observer& observer) const;

  const Scan& scan_;
  Settings& settings_;
  std::vector<Party> parties_;
  Venue venue_;
  Inspector inspector_;
  Capacity planned_;
  std::optional<md::Convoy> convoy_;
  std::deque<Tempering> ladders_;
  std::vector<Company> companies_;  ///< Of each run.
};

}  // namespace warpstep::run
