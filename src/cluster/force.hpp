#pragma once

#include <cstdint>

#include "cluster/body.hpp"

namespace warpstep::cluster {

/// What a sum looks for beside the force, which it never changes.
enum class Watch : std::uint8_t {
  none,
  nearest,  ///< The nearest source.
  /// The source whose surface comes nearest along a straight line, in the target's last step (its
  /// `look_back`) or its next; and the moment.
  swept,
};

struct Force {
  Vec3d acceleration, jerk;
  double potential;
  Vec3d moment;           ///< The sum of mass times offset from the target.
  std::int32_t neighbor;  ///< A slot, or `nobody`.
};

}  // namespace warpstep::cluster
