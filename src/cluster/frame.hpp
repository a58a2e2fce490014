#pragma once

#include "core/bodies.hpp"

namespace warpstep::cluster {

/// Units that are powers of two, with G = 1, about an origin that moves uniformly. They keep single
/// precision in range, and its digits for the cluster rather than for where the cluster is.
struct Frame {
  double length = 1;
  double time = 1;  ///< About a crossing time. Negative, if the run goes backwards.
  Vec3d origin{};   ///< At the start, in the user's units.
  Vec3d drift{};    ///< The origin's velocity, in the user's units.

  [[nodiscard]] double speed() const { return length / time; }
  [[nodiscard]] double acceleration() const { return speed() / time; }
  [[nodiscard]] double jerk() const { return acceleration() / time; }
  [[nodiscard]] double potential() const { return speed() * speed(); }
  /// The unit of G times a mass.
  [[nodiscard]] double mass() const { return potential() * length; }
};

/// The frame for these stars, whose masses include G. If they have no size of their own, as one
/// star has not, `fallback_length` is used.
Frame choose_frame(const Bodies& stars, double fallback_length);

/// Whether single precision has the range for these stars in this frame.
bool fits_single_precision(const Bodies& stars, const Frame& frame);

}  // namespace warpstep::cluster
