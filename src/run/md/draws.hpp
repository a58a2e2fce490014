#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/vec3.hpp"

/// The random parts of a start. Each is a function of the seed and the ids alone.
namespace warpstep::run {

/// A type for each particle, in random order. The counts are the nearest to `fractions` that add
/// up to `particles`.
std::vector<std::uint32_t> draw_types(std::span<const double> fractions, std::size_t particles,
                                      std::uint64_t seed);

/// Maxwell's distribution, shifted to no net momentum and scaled to exactly this temperature over
/// dimensions * (N - 1) degrees of freedom.
std::vector<Vec3d> draw_velocities(std::span<const double> masses, int dimensions,
                                   double temperature, std::uint64_t seed);

}  // namespace warpstep::run
