#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/box.hpp"
#include "core/philox.hpp"
#include "run/distribution.hpp"

/// The random parts of a start. Each is a function of the seed and the ids alone.
namespace warpstep::run {

/// Uniform in the box.
Vec3d draw_position(const Box& box, const RandomStream& stream, std::uint32_t id,
                    std::uint64_t attempt);

/// A type for each particle, in random order. The counts are the nearest to `fractions` that add
/// up to `particles`.
std::vector<std::uint32_t> draw_types(std::span<const double> fractions, std::size_t particles,
                                      std::uint64_t seed);

/// `laws` has one for each type.
std::vector<double> draw_diameters(std::span<const Distribution> laws,
                                   std::span<const std::uint32_t> types, std::uint64_t seed);

}  // namespace warpstep::run
