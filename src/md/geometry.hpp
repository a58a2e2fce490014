#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/box.hpp"
#include "core/exact_sum.hpp"
#include "core/fixed_point.hpp"
#include "md/terms.hpp"

namespace warpstep::md {

/// The frame as the inner loops see it.
template <class Real>
struct Geometry {
  /// From a wrapped difference of coordinates, converted to Real, to a separation.
  Triangular<Real> metric;
  /// From a velocity to one step's change of coordinates, which is then rounded to nearest.
  Triangular<Real> drift;
  /// A run has blown up unless every |change| is below this: a quarter of the frame, or the
  /// distance at which one particle could pass through another unseen.
  Vec3<Real> max_move;
  /// The frame is outgrown when a coordinate is above this or below its negative minus one.
  Vec3<Fixed<Real>> max_coordinate;
};

template <class Real>
Triangular<Real> to_triangular(Vec3d first, Vec3d second, Vec3d third, double factor) {
  const auto scaled = [factor](double value) { return static_cast<Real>(value * factor); };
  return {scaled(first.x),  scaled(second.y), scaled(third.z),
          scaled(second.x), scaled(third.x),  scaled(third.y)};
}

/// The metric in any arithmetic, for coordinates of `bits` bits.
template <class Real>
Triangular<Real> make_metric(const Box& frame, int bits) {
  return to_triangular<Real>(frame.edge(0), frame.edge(1), frame.edge(2), power_of_two(-bits));
}

template <class Real>
Geometry<Real> make_geometry(const Box& frame, double dt, double max_cutoff) {
  const double range = power_of_two(fixed_bits<Real>);
  Geometry<Real> geometry{};
  geometry.metric = make_metric<Real>(frame, fixed_bits<Real>);
  geometry.drift = to_triangular<Real>(frame.to_fractions({1, 0, 0}), frame.to_fractions({0, 1, 0}),
                                       frame.to_fractions({0, 0, 1}), dt * range);
  for (int axis = 0; axis < 3; ++axis) {
    const bool used = axis < frame.dimensions;
    const double unseen = used && max_cutoff > 0 ? 2 * max_cutoff / frame.width(axis) : 1.0;
    geometry.max_move[axis] = static_cast<Real>(std::min(unseen, 0.25) * range);
    geometry.max_coordinate[axis] =
        std::numeric_limits<Fixed<Real>>::max() / (frame.periodic[axis] ? 1 : 2);
  }
  return geometry;
}

/// The area of a disk in two dimensions.
inline double ball_volume(double radius, int dimensions) {
  return std::numbers::pi * radius * radius * (dimensions == 3 ? 4 * radius / 3 : 1.0);
}

inline double smallest_width(const Box& frame) {
  return std::min({frame.width(0), frame.width(1), frame.width(2)});
}

/// The skin shrinks until the list's range is within half the frame, where the wrapped difference
/// is the nearest image.
inline double fitted_skin(double skin, const Box& frame, double max_cutoff) {
  return std::clamp(smallest_width(frame) / 2 - max_cutoff, 0.0, skin);
}

}  // namespace warpstep::md
