#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "run/md/rung.hpp"
#include "run/scan/dealer.hpp"
#include "run/scan/digest.hpp"
#include "run/scan/points_table.hpp"
#include "run/scan/scan.hpp"
#include "run/scan/venue.hpp"

namespace warpstep::run {

/// What a scan learns of its runs before the first of them starts.
struct Survey {
  Demand demand;
  Node plan;                            ///< The first run's, as `Kind::plan` gives it.
  std::vector<std::int64_t> particles;  ///< At each point.
  std::size_t together = 1;             ///< How many runs go at once, on all ranks.
  std::vector<RunStatus> past;          ///< For each run, as in `Inspection`.
  std::vector<Rung> rungs;              ///< For each run, under tempering.
};

/// Validates every point, several at once, and writes nothing. The workshops then know what to
/// expect. Throws InputError with the first point that is refused.
Survey survey_scan(const Scan& scan, Settings& settings, Dealer& dealer, Digest& digest,
                   Observer& observer);

}  // namespace warpstep::run
