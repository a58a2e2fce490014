#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/philox.hpp"
#include "core/vec3.hpp"

namespace warpstep::cluster {

/// One body's own sequence of random numbers, so that its rejections change no other body.
class Draws {
 public:
  Draws(RandomStream stream, std::uint32_t id) : stream_(stream), id_(id) {}

  /// In (0, 1).
  double uniform() { return stream_.uniform(0, id_, drawn_++); }

  Vec3d direction() {
    const double z = 2 * uniform() - 1;
    const double azimuth = 2 * std::numbers::pi * uniform();
    const double sine = std::sqrt(1 - z * z);
    return {sine * std::cos(azimuth), sine * std::sin(azimuth), z};
  }

  /// From a density on (0, 1) that never exceeds `ceiling`, by rejection.
  template <class Density>
  double under(Density density, double ceiling) {
    for (;;) {
      const double value = uniform();
      if (ceiling * uniform() <= density(value)) return value;
    }
  }

 private:
  RandomStream stream_;
  std::uint32_t id_;
  std::uint32_t drawn_ = 0;
};

/// A body of an isotropic sphere in N-body units: G, the mass and the virial radius are 1.
struct RadiusAndSpeed {
  double radius, speed;
};

}  // namespace warpstep::cluster
