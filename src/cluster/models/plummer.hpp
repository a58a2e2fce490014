#pragma once

#include <cmath>
#include <numbers>

#include "cluster/models/draws.hpp"

namespace warpstep::cluster {

/// Plummer's sphere, drawn as by Aarseth, Hénon and Wielen (A&A 37, 183, 1974).
struct Plummer {
  static constexpr double scale_radius = 3 * std::numbers::pi / 16;
  /// The usual cut, which is AMUSE's too. It leaves no star beyond 22.8 virial radii.
  static constexpr double mass_cut = 0.999;

  static RadiusAndSpeed draw(Draws& draws) {
    const double enclosed = mass_cut * draws.uniform();
    const double radius = scale_radius / std::sqrt(std::pow(enclosed, -2.0 / 3) - 1);
    const double escape_speed = std::sqrt(2 / std::hypot(radius, scale_radius));
    const auto density = [](double q) { return q * q * std::pow(1 - q * q, 3.5); };
    return {radius, escape_speed * draws.under(density, 0.1)};
  }
};

}  // namespace warpstep::cluster
