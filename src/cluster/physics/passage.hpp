#pragma once

#include <cmath>

#include "cluster/physics/hermite.hpp"

namespace warpstep::cluster {

/// How one body went by another in the time `span` before now, on the cubics of their orbits.
class Passage {
 public:
  WARPSTEP_INLINE Passage(const Orbit& one, const Orbit& other, double span)
      : relative_{other.position - one.position, other.velocity - one.velocity,
                  other.acceleration - one.acceleration, other.jerk - one.jerk},
        span_(span) {
    if (dot(relative_.position, relative_.velocity) <= 0) return;
    // Newton's method for the moment at which they stopped closing in.
    for (int round = 0; round < 3; ++round) {
      const auto [r, w, a, j] = predicted(relative_, -nearest_ago_);
      const double slope = scalar::max(dot(w, w) + dot(r, a), 0.25 * dot(w, w));
      nearest_ago_ = scalar::min(scalar::max(nearest_ago_ + dot(r, w) / slope, 0.0), span);
    }
  }

  [[nodiscard]] WARPSTEP_INLINE double least_distance() const { return distance(nearest_ago_); }

  /// How long ago they came within `reach`, which is more than the least distance.
  [[nodiscard]] WARPSTEP_INLINE double contact_ago(double reach) const {
    return crossing_ago(reach, nearest_ago_, span_);
  }

  /// How long ago they left `reach`, which is less than their distance now.
  [[nodiscard]] WARPSTEP_INLINE double parting_ago(double reach) const {
    return crossing_ago(reach, least_distance() < reach ? nearest_ago_ : span_, 0);
  }

 private:
  [[nodiscard]] WARPSTEP_INLINE double crossing_ago(double reach, double inside,
                                                    double outside) const {
    for (int round = 0; round < 53; ++round) {
      const double middle = (inside + outside) / 2;
      (distance(middle) < reach ? inside : outside) = middle;
    }
    return outside;
  }

  [[nodiscard]] WARPSTEP_INLINE double distance(double ago) const {
    const Vec3d offset = predicted(relative_, -ago).position;
    return std::sqrt(dot(offset, offset));
  }

  Orbit relative_;
  double span_;
  double nearest_ago_ = 0;
};

}  // namespace warpstep::cluster
