#pragma once

#include <cstdint>

namespace warpstep::tune {

/// What a batch of work cost. Every field adds up over batches.
///
/// Some work comes in cycles that open with upkeep, as steps follow the rebuild of a neighbour
/// list. A batch seldom holds whole cycles, so upkeep is reported apart, and the price of a unit of
/// work spreads one upkeep over the mean length of a cycle.
struct Cost {
  double seconds = 0;     ///< All of the batch, upkeep included.
  std::int64_t work = 0;  ///< May fall short of the budget, even to zero.

  double upkeep_seconds = 0;
  std::int64_t upkeeps = 0;
  std::int64_t cycles = 0;      ///< Cycles that ran out in this batch; a new plan cuts one short.
  std::int64_t cycle_work = 0;  ///< Their whole length, earlier batches' share included.

  bool failed = false;  ///< The plan cannot run here; nothing was done.
};

}  // namespace warpstep::tune
