#pragma once

#include <cstdint>

#include "core/vec3.hpp"

namespace warpstep::cluster {

inline constexpr std::int32_t nobody = -1;

/// A body's step is 2^level ticks, and begins at a multiple of that.
using Level = std::uint8_t;
inline constexpr Level removed = 255;

/// A position and its first three derivatives.
struct Orbit {
  Vec3d position, velocity, acceleration, jerk;
};

/// The next two derivatives, which the predictor leaves out.
struct alignas(16) Bend {
  Vec3d snap, crackle;
};

struct alignas(16) Body {
  Orbit orbit;
  double mass;  ///< Times G; zero for a tracer.
  double radius;
  double closest;             ///< A tracer's least distance from a star so far.
  std::int32_t closest_star;  ///< That star's place in the state.
  std::int32_t short_steps;   ///< How many steps in a row were short enough to stall the run.
};

}  // namespace warpstep::cluster
