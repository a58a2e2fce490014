#include "analysis/origins.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpstep::analysis {
namespace {

std::vector<double> gaps_between(std::span<const double> times) {
  std::vector<double> gaps(times.size());
  std::adjacent_difference(times.begin(), times.end(), gaps.begin());
  gaps.erase(gaps.begin());
  return gaps;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace

Origins choose_origins(std::span<const double> times) {
  const std::vector<double> gaps = gaps_between(times);
  const double shortest = std::ranges::min(gaps);
  // Times may have been printed with few digits.
  const double tolerance = 0.01 * shortest;

  Origins origins{.interval = median(gaps), .places = {}};
  origins.places.resize(times.size());
  const auto usual = [&](double gap) { return std::abs(gap - origins.interval) < tolerance; };
  origins.in_blocks = 2 * std::ranges::count_if(gaps, usual) <= std::ssize(gaps);
  double anchor = times[std::ranges::find_if(gaps, usual) - gaps.begin()];
  if (origins.in_blocks) {
    // A block begins where the gap falls back to the shortest.
    std::vector<double> starts;
    for (std::size_t frame = 0; frame < gaps.size(); ++frame) {
      const bool resets = frame == 0 || gaps[frame - 1] > shortest + tolerance;
      if (resets && gaps[frame] < shortest + tolerance) starts.push_back(times[frame]);
    }
    if (starts.size() < 2) starts = {times.front(), times.back()};
    origins.interval = median(gaps_between(starts));
    anchor = starts.front();
  }

  // Each origin is measured from the one before, so that rounding does not add up.
  std::optional<std::int64_t> place;
  for (std::size_t frame = 0; frame < times.size(); ++frame) {
    const double intervals = std::rint((times[frame] - anchor) / origins.interval);
    if (std::abs(times[frame] - anchor - intervals * origins.interval) > tolerance) continue;
    origins.places[frame] = place = place ? *place + static_cast<std::int64_t>(intervals) : 0;
    anchor = times[frame];
  }
  return origins;
}

bool compares(std::int64_t earlier, std::int64_t later, std::int64_t dense) {
  std::int64_t stride = 1;
  while (later - earlier > dense * stride) stride *= 2;
  return earlier % stride == 0 && later % stride == 0;
}

bool still_needed(std::int64_t origin, std::int64_t now, std::int64_t dense) {
  const std::int64_t widest_stride = origin & -origin;
  return origin == 0 || now - origin < dense * widest_stride;
}

}  // namespace warpstep::analysis
