#pragma once

#include <cstdint>
#include <vector>

#include "core/box.hpp"
#include "run/field.hpp"

namespace warpstep::run {

/// Particles at random places.
struct Scatter {
  std::int64_t particles = 0;
  double min_distance = 0;

  /// Each in turn takes the first of its draws that is far enough from those before it. Throws
  /// InputError if one finds no room, which only a few particles in a tight box can bring about.
  [[nodiscard]] std::vector<Vec3d> positions(const Box& box, std::uint64_t seed) const;
};

/// Refuses a `min_distance` that random placing cannot reach in this box.
void read_min_distance(const Field& table, const Box& box, Scatter& scatter);

}  // namespace warpstep::run
