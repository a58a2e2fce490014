#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/bodies.hpp"

namespace warpstep::run {

/// Takes out the bodies that were removed or merged, and keeps the others in order.
inline void drop_gone(const std::vector<bool>& gone, Bodies& bodies,
                      std::vector<std::int64_t>& ids) {
  const auto compact = [&](auto& column) {
    std::size_t kept = 0;
    for (std::size_t body = 0; body < column.size(); ++body) {
      if (!gone[body]) column[kept++] = column[body];
    }
    column.resize(kept);
  };
  compact(bodies.masses);
  compact(bodies.positions);
  compact(bodies.velocities);
  compact(bodies.radii);
  compact(ids);
}

}  // namespace warpstep::run
