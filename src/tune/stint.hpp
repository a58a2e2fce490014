#pragma once

#include <cstdint>

#include "warpstep/tune/cost.hpp"

namespace warpstep::tune {

Cost& operator+=(Cost& total, const Cost& batch);

/// How fast a plan goes, in parts that do not depend on where its batches began and ended.
struct Pace {
  double unit = 0;    ///< Seconds for a unit of work, upkeep aside.
  double upkeep = 0;  ///< Seconds for one upkeep.
  double cycle = 1;   ///< Work from one upkeep to the next.

  [[nodiscard]] double price() const { return unit + (upkeep / cycle); }
  /// Whether a measurement must see a whole cycle to be fair.
  [[nodiscard]] bool has_cycles() const { return upkeep / cycle > 0.02 * unit; }
  /// How much work takes about so long; at least one unit.
  [[nodiscard]] std::int64_t work_in(double seconds) const;
};

/// The pace of some work. If no cycle ran out in it, one is taken to last `usual_cycle`, or as long
/// as the work if that is longer.
Pace pace_of(const Cost& total, double usual_cycle);

/// One measurement: batches in a row under one plan. It opens with small probes, so that a hopeless
/// plan is dropped having cost little, and it never waits for an answer.
class Stint {
 public:
  /// Lasts about `seconds` at the `usual` pace, and at least a cycle. If `may_drop`, it ends as
  /// soon as the plan proves much slower than that.
  Stint(const Pace& usual, double seconds, bool may_drop);

  /// The budget of the next batch.
  std::int64_t ask(std::int64_t limit);
  void tell(std::int64_t budget, const Cost& cost);

  [[nodiscard]] bool finished() const;
  [[nodiscard]] bool dropped() const { return slow_batches_ >= 2; }
  [[nodiscard]] Pace pace() const;
  [[nodiscard]] const Cost& total() const { return total_; }

 private:
  Pace usual_;
  std::int64_t length_;
  bool may_drop_;

  std::int64_t pending_ = 0;  ///< Work asked for and not yet told.
  Cost total_;
  Cost warm_;             ///< Without the first batch, which pays for cold caches and loading code.
  int slow_batches_ = 0;  ///< In a row.
};

}  // namespace warpstep::tune
