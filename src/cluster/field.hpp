#pragma once

#include <cstdint>

#include "core/vec3.hpp"

namespace warpstep::cluster {

/// A fixed potential about `center`, with R and z measured from there and r² = R² + z².
struct Field {
  enum class Shape : std::uint8_t {
    /// -GM / sqrt(R² + (a + sqrt(z² + b²))²): Plummer's sphere if a = 0, a point if b = 0 too.
    miyamoto_nagai,
    /// -GM ln(1 + r/a) / r, where M = 4 pi rho0 a³.
    nfw,
    /// (v²/2) ln(a² + R² + z²/q²).
    logarithmic,
  };

  Shape shape = Shape::miyamoto_nagai;
  double strength = 0;  ///< GM, or v² for the logarithmic halo.
  double a = 0;
  double b = 0;
  double q = 1;
  Vec3d center{};
};

}  // namespace warpstep::cluster
