#pragma once

#include <cstddef>
#include <vector>

#include "core/vec3.hpp"

namespace warpstep {

/// Gravitating bodies at one instant, in the user's units and frame.
struct Bodies {
  std::vector<double> masses;
  std::vector<Vec3d> positions;
  std::vector<Vec3d> velocities;
  std::vector<double> radii;  ///< Empty if none is given.

  [[nodiscard]] std::size_t size() const { return masses.size(); }
};

}  // namespace warpstep
