#include "tune/stint.hpp"

#include <algorithm>
#include <cmath>

namespace warpstep::tune {
namespace {

/// A plan this much slower than usual is not worth timing well.
constexpr double hopeless = 1.4;
/// The most that starting a batch is likely to take, which a probe must not be blamed for.
constexpr double batch_overhead = 20e-6;
/// Below any timer's resolution; keeps ratios and logarithms finite.
constexpr double shortest_unit = 1e-12;

double per(double amount, std::int64_t count) {
  return count > 0 ? amount / static_cast<double>(count) : 0;
}

}  // namespace

Cost& operator+=(Cost& total, const Cost& batch) {
  total.seconds += batch.seconds;
  total.work += batch.work;
  total.upkeep_seconds += batch.upkeep_seconds;
  total.upkeeps += batch.upkeeps;
  total.cycles += batch.cycles;
  total.cycle_work += batch.cycle_work;
  return total;
}

std::int64_t Pace::work_in(double seconds) const {
  return unit > 0 ? std::max<std::int64_t>(std::llround(seconds / price()), 1) : 1;
}

Pace pace_of(const Cost& total, double usual_cycle) {
  const double cycle = total.cycles > 0 ? per(static_cast<double>(total.cycle_work), total.cycles)
                                        : std::max(usual_cycle, static_cast<double>(total.work));
  return {.unit = std::max(shortest_unit, per(total.seconds - total.upkeep_seconds, total.work)),
          .upkeep = per(total.upkeep_seconds, total.upkeeps),
          .cycle = std::max(cycle, 1.0)};
}

Stint::Stint(const Pace& usual, double seconds, bool may_drop)
    : usual_(usual),
      length_(std::max<std::int64_t>(usual.work_in(seconds),
                                     usual.has_cycles() ? std::llround(1.25 * usual.cycle) : 1)),
      may_drop_(may_drop) {}

std::int64_t Stint::ask(std::int64_t limit) {
  const bool probing = total_.work == 0 || slow_batches_ > 0;
  // Once all is asked for, small batches keep the engine busy until the answer comes.
  const std::int64_t wanted =
      probing ? length_ / 24 : std::max(length_ - total_.work - pending_, length_ / 6);
  const std::int64_t budget = std::clamp<std::int64_t>(wanted, 1, limit);
  pending_ += budget;
  return budget;
}

void Stint::tell(std::int64_t budget, const Cost& cost) {
  pending_ -= budget;
  if (cost.work == 0) return;
  if (total_.work > 0) warm_ += cost;
  total_ += cost;

  // The kindest reading: upkeep at its cheapest so far, in cycles twice as long as usual.
  const Pace kindest{.unit = per(cost.seconds - cost.upkeep_seconds - batch_overhead, cost.work),
                     .upkeep = pace().upkeep,
                     .cycle = 2 * std::max(usual_.cycle, pace().cycle)};
  const bool slow = may_drop_ && kindest.price() > hopeless * usual_.price();
  slow_batches_ = slow ? slow_batches_ + 1 : 0;
}

bool Stint::finished() const {
  if (dropped()) return true;
  if (warm_.work == 0 || total_.work < length_) return false;
  const bool saw_a_cycle = total_.cycles > 0 && total_.upkeeps > 0;
  const bool may_have_cycles = usual_.has_cycles() || (total_.upkeeps > 0 && usual_.upkeep == 0);
  return saw_a_cycle || !may_have_cycles || total_.work >= 3 * length_;
}

Pace Stint::pace() const {
  Pace pace = pace_of(total_, usual_.cycle);
  if (warm_.work == 0) return pace;
  const Pace warm = pace_of(warm_, usual_.cycle);
  pace.unit = warm.unit;
  if (warm_.upkeeps > 0) pace.upkeep = warm.upkeep;
  return pace;
}

}  // namespace warpstep::tune
