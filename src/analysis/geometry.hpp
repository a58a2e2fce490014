#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/configuration.hpp"

namespace warpstep::analysis {

/// The edge of the cube, or square, that each particle has to itself.
inline double mean_spacing(const Configuration& frame) {
  const double particles = std::max(1.0, static_cast<double>(frame.size()));
  return std::pow(frame.box->volume() / particles, 1.0 / frame.box->dimensions);
}

inline double ball_volume(double radius, int dimensions) {
  return std::numbers::pi * radius * radius * (dimensions == 3 ? 4 * radius / 3 : 1);
}

/// How many particles have each type.
inline std::vector<double> type_counts(const Configuration& frame) {
  std::vector<double> counts(frame.type_names.size());
  for (const std::uint32_t type : frame.types) ++counts[type];
  return counts;
}

}  // namespace warpstep::analysis
