#include "tune/drift.hpp"

#include <algorithm>
#include <cstddef>

#include "tune/duel.hpp"
#include "tune/stint.hpp"

namespace warpstep::tune {
namespace {

// A change must exceed the tolerance in every one of several windows, each long enough to average
// over cycles, so that a passing disturbance does not count.
constexpr double tolerance = 1.25;
constexpr std::size_t windows = 5;
constexpr double window_seconds = 0.05;
constexpr std::int64_t window_work = 50;

}  // namespace

void DriftWatch::add(const Cost& batch) {
  window_ += batch;
  if (window_.seconds < window_seconds || window_.work < window_work) return;
  if (latest_.size() == windows) latest_.erase(latest_.begin());
  (first_.size() < windows ? first_ : latest_).push_back(pace_of(window_, 1).price());
  window_ = {};
}

bool DriftWatch::drifted() const {
  if (latest_.size() < windows) return false;
  const double baseline = median(first_);
  const auto [lowest, highest] = std::ranges::minmax(latest_);
  return lowest > baseline * tolerance || highest < baseline / tolerance;
}

}  // namespace warpstep::tune
