#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/vec3.hpp"

namespace warpstep::md {

/// Maxwell's, with no net momentum, at exactly this temperature over d (N - 1) degrees of freedom.
std::vector<Vec3d> draw_velocities(std::span<const double> masses, int dimensions,
                                   double temperature, std::uint64_t seed, std::int64_t step = 0);

/// Scales the velocities so that m v^2 adds up to `twice_kinetic`, unless all are zero.
void scale_velocities(std::span<Vec3d> velocities, std::span<const double> masses,
                      double twice_kinetic);

}  // namespace warpstep::md
