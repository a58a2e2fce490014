#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "warpstep/tune/driver.hpp"
#include "warpstep/tune/space.hpp"
#include "warpstep/tune/tuner.hpp"

namespace warpstep::tune {

struct SweepOptions {
  double seconds = 0;
  std::uint64_t seed = 0;
  /// Seconds since any fixed instant; the wall clock if empty.
  std::function<double()> clock{};
  /// Hears the seconds spent after each plan, and returns false to stop.
  std::function<bool(double)> progress{};
};

/// Measures as much of the space as the time allows: the guess, then the most promising plans, then
/// the rest at random. The leaders are timed again at the end, so that luck does not pick the
/// winner. Returns a record for each plan measured, fastest first and failures last; the guess is
/// the `reference`, and the others are `faster` or `no_faster` than it.
std::vector<Record> sweep(const EngineRef& engine, const Proposal& proposal,
                          const SweepOptions& options);

}  // namespace warpstep::tune
