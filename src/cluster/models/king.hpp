#pragma once

#include <vector>

#include "cluster/models/draws.hpp"

namespace warpstep::cluster {

/// King's lowered isothermal sphere (AJ 71, 64, 1966). Radii are in virial radii.
class King {
 public:
  static constexpr double shallowest = 0.1;
  static constexpr double deepest = 16;

  /// `w0` is the depth of the central potential over σ², from `shallowest` to `deepest`.
  explicit King(double w0);

  /// King's r0 = sqrt(9σ² / 4πGρ0).
  [[nodiscard]] double core_radius() const { return 1 / virial_radius_; }
  [[nodiscard]] double tidal_radius() const { return shells_.back().radius / virial_radius_; }

  RadiusAndSpeed draw(Draws& draws) const;

 private:
  /// In units with G = σ = r0 = 1.
  struct Shell {
    double radius, depth, mass;
  };

  std::vector<Shell> shells_;
  double virial_radius_ = 1;
};

}  // namespace warpstep::cluster
