#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/box.hpp"
#include "core/exact_sum.hpp"
#include "core/fixed_point.hpp"
#include "md/model.hpp"
#include "md/terms.hpp"

namespace warpstep::md {

/// A frame's edges as the columns of a matrix, in a form that a card can follow as they change. In
/// two dimensions the third is zero.
using Edges = Triangular<double>;

inline Edges edges_of(const Box& frame) {
  const Vec3d third = frame.edge(2);
  return {frame.lx, frame.ly, third.z, frame.xy, third.x, third.y};
}

inline Box with_edges(Box frame, const Edges& edges) {
  frame.lx = edges.xx, frame.ly = edges.yy, frame.xy = edges.xy;
  if (frame.dimensions == 3) frame.lz = edges.zz, frame.xz = edges.xz, frame.yz = edges.yz;
  return frame;
}

WARPSTEP_INLINE Edges between(const Edges& from, const Edges& to, double share) {
  const auto part = [share](double a, double b) { return share == 1 ? b : a + (b - a) * share; };
  return {part(from.xx, to.xx), part(from.yy, to.yy), part(from.zz, to.zz),
          part(from.xy, to.xy), part(from.xz, to.xz), part(from.yz, to.yz)};
}

WARPSTEP_INLINE Edges inverse(const Edges& m) {
  const double x = 1 / m.xx, y = 1 / m.yy, z = m.zz > 0 ? 1 / m.zz : 0.0;
  return {x, y, z, -m.xy * x * y, (m.xy * m.yz * y - m.xz) * x * z, -m.yz * y * z};
}

WARPSTEP_INLINE Edges product(const Edges& a, const Edges& b) {
  return {a.xx * b.xx,
          a.yy * b.yy,
          a.zz * b.zz,
          a.xx * b.xy + a.xy * b.yy,
          a.xx * b.xz + a.xy * b.yz + a.xz * b.zz,
          a.yy * b.yz + a.yz * b.zz};
}

WARPSTEP_INLINE double volume(const Edges& m) { return m.xx * m.yy * (m.zz > 0 ? m.zz : 1.0); }

/// As `Box::width`.
WARPSTEP_INLINE Vec3d widths(const Edges& edges) {
  const Edges m = inverse(edges);
  return {1 / std::sqrt(m.xx * m.xx + m.xy * m.xy + m.xz * m.xz),
          1 / std::sqrt(m.yy * m.yy + m.yz * m.yz),
          edges.zz > 0 ? edges.zz : std::numeric_limits<double>::infinity()};
}

WARPSTEP_INLINE double smallest_width(const Edges& edges) {
  const Vec3d width = widths(edges);
  return std::min(width.x, std::min(width.y, width.z));
}

inline double smallest_width(const Box& frame) {
  return std::min({frame.width(0), frame.width(1), frame.width(2)});
}

template <class Real>
WARPSTEP_INLINE Triangular<Real> scaled(const Edges& m, double factor) {
  const auto part = [factor](double value) { return static_cast<Real>(value * factor); };
  return {part(m.xx), part(m.yy), part(m.zz), part(m.xy), part(m.xz), part(m.yz)};
}

/// The metric in any arithmetic, for coordinates of `bits` bits.
template <class Real>
WARPSTEP_INLINE Triangular<Real> make_metric(const Edges& frame, int bits) {
  return scaled<Real>(frame, power_of_two(-bits));
}

/// The frame as the inner loops see it.
template <class Real>
struct Geometry {
  /// From a wrapped difference of coordinates, converted to Real, to a separation.
  Triangular<Real> metric;
  /// To one step's change of coordinates, which is then rounded to nearest: from a velocity under a
  /// plain integrator, and otherwise from a displacement.
  Triangular<Real> drift;
  /// A run has blown up unless every |change| is below this: a quarter of the frame, or the
  /// distance at which one particle could pass through another unseen.
  Vec3<Real> max_move;
  /// The frame is outgrown when a coordinate is above this or below its negative minus one.
  Vec3<Fixed<Real>> max_coordinate;
};

/// What a frame must keep to while an engine steps in it.
struct FrameLimits {
  /// A tilt is flipped past this share of its edge. Just over a half, so that a hexagonal box
  /// stays.
  static constexpr double most_lean = 0.501;

  Axes periodic = all_axes;
  double max_cutoff = 0;
  double longest_edge = 0;  ///< That the coordinates' bits resolve.
  double longest_move = 0;  ///< In one step. Zero where nothing could be passed unseen.

  /// For each axis, one over half the frame's width, or zero if it is open.
  [[nodiscard]] WARPSTEP_INLINE Vec3d inverse_reach(const Edges& frame) const {
    const Vec3d width = widths(frame);
    return {periodic[0] ? 2 / width.x : 0, periodic[1] ? 2 / width.y : 0,
            periodic[2] ? 2 / width.z : 0};
  }

  /// For a frame that deforms. The margin keeps rounding from taking a pair half a frame apart,
  /// which both particles would see on the same side, inside the cutoff.
  [[nodiscard]] WARPSTEP_INLINE bool holds_cutoff(const Edges& frame) const {
    return 2 * max_cutoff * (1 + 1e-6) <= smallest_width(frame);
  }

  /// Whether a deforming frame can go on with no flip of a tilt and no wider coordinates.
  [[nodiscard]] WARPSTEP_INLINE bool admit(const Edges& frame) const {
    const bool leans = (periodic[0] && periodic[1] && std::fabs(frame.xy / frame.xx) > most_lean) ||
                       (periodic[0] && periodic[2] && std::fabs(frame.xz / frame.xx) > most_lean) ||
                       (periodic[1] && periodic[2] && std::fabs(frame.yz / frame.yy) > most_lean);
    return !leans && holds_cutoff(frame) &&
           std::max(frame.xx, std::max(frame.yy, frame.zz)) <= longest_edge;
  }
};

/// Moves are made in `drift_frame`, and last `duration`.
template <class Real>
WARPSTEP_INLINE Geometry<Real> make_geometry(const Edges& frame, const Edges& drift_frame,
                                             const FrameLimits& limits, double duration) {
  const double range = power_of_two(fixed_bits<Real>);
  const Vec3d width = widths(frame);
  Geometry<Real> geometry{};
  geometry.metric = make_metric<Real>(frame, fixed_bits<Real>);
  geometry.drift = scaled<Real>(inverse(drift_frame), duration * range);
  for (int axis = 0; axis < 3; ++axis) {
    const double unseen = limits.longest_move / width[axis];
    geometry.max_move[axis] =
        static_cast<Real>((unseen > 0 && unseen < 0.25 ? unseen : 0.25) * range);
    geometry.max_coordinate[axis] =
        std::numeric_limits<Fixed<Real>>::max() / (limits.periodic[axis] ? 1 : 2);
  }
  return geometry;
}

/// The area of a disk in two dimensions.
inline double ball_volume(double radius, int dimensions) {
  return std::numbers::pi * radius * radius * (dimensions == 3 ? 4 * radius / 3 : 1.0);
}

/// The skin shrinks until the list's range is within half the frame, where the wrapped difference
/// is the nearest image.
template <class Frame>
WARPSTEP_INLINE double fitted_skin(double skin, const Frame& frame, double max_cutoff) {
  return std::max(0.0, std::min(smallest_width(frame) / 2 - max_cutoff, skin));
}

/// How far particles may be from their anchors, measured in the frame of the list, before a pair
/// can be missed in the present frame. Negative once the strain alone has used up the skin.
WARPSTEP_INLINE double leash(const Edges& list_frame, const Edges& frame, double skin,
                             double max_cutoff) {
  // No distance has shrunk by more than Gershgorin's bound on the strain's symmetric part.
  const Edges f = product(frame, inverse(list_frame));
  const double xy = std::fabs(f.xy) / 2, xz = std::fabs(f.xz) / 2, yz = std::fabs(f.yz) / 2;
  const double least = std::min(std::min(f.xx - xy - xz, f.yy - xy - yz),
                                frame.zz > 0 ? std::min(f.zz - xz - yz, 1.0) : 1.0);
  return least > 0 ? (skin - max_cutoff * (1 / least - 1)) / 2 : -1.0;
}

}  // namespace warpstep::md
