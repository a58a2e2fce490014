#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/bodies.hpp"

/// Gravity and Hermite block steps, plainly and slowly, from Makino and Aarseth's formulas.
namespace warpstep::test {

struct Gravity {
  Vec3d acceleration{}, jerk{};
  double potential = 0;
  std::int32_t nearest = -1;
};

inline Gravity gravity_on(std::size_t target, const Bodies& bodies, double softening) {
  Gravity sum;
  double least = INFINITY;
  for (std::size_t source = 0; source < bodies.size(); ++source) {
    const double mass = bodies.masses[source];
    if (source == target || mass == 0) continue;
    const Vec3d r = bodies.positions[source] - bodies.positions[target];
    const Vec3d w = bodies.velocities[source] - bodies.velocities[target];
    const double s = dot(r, r) + softening * softening;
    const double pull = mass / (s * std::sqrt(s));
    sum.acceleration = sum.acceleration + pull * r;
    sum.jerk = sum.jerk + pull * (w - 3 * dot(r, w) / s * r);
    sum.potential -= mass / std::sqrt(s);
    if (dot(r, r) < least) sum.nearest = static_cast<std::int32_t>(source);
    least = std::min(least, dot(r, r));
  }
  return sum;
}

/// Moves the bodies on by a multiple of the longest step, and returns the particle steps taken.
inline std::int64_t hermite(Bodies& bodies, std::vector<double> steps, double softening, double eta,
                            double longest, double duration) {
  const auto size = [](Vec3d v) { return std::sqrt(dot(v, v)); };
  std::vector<double> times(bodies.size());
  std::vector<Gravity> forces;
  for (std::size_t i = 0; i < bodies.size(); ++i)
    forces.push_back(gravity_on(i, bodies, softening));
  std::int64_t taken = 0;
  for (double now = 0; now < duration;) {
    now = INFINITY;
    for (std::size_t i = 0; i < bodies.size(); ++i) now = std::min(now, times[i] + steps[i]);
    Bodies ahead = bodies;
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      const double d = now - times[i];
      const auto& [a, j, potential, nearest] = forces[i];
      ahead.positions[i] =
          bodies.positions[i] + d * bodies.velocities[i] + d * d / 2 * a + d * d * d / 6 * j;
      ahead.velocities[i] = bodies.velocities[i] + d * a + d * d / 2 * j;
    }
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      if (times[i] + steps[i] != now) continue;
      const double h = steps[i];
      const Gravity before = forces[i];
      const Gravity& after = forces[i] = gravity_on(i, ahead, softening);
      const Vec3d fall = before.acceleration - after.acceleration;
      const Vec3d snap = 1 / (h * h) * (-6 * fall - h * (4 * before.jerk + 2 * after.jerk));
      const Vec3d crackle = 1 / (h * h * h) * (12 * fall + 6 * h * (before.jerk + after.jerk));
      bodies.positions[i] =
          ahead.positions[i] + std::pow(h, 4) / 24 * snap + std::pow(h, 5) / 120 * crackle;
      bodies.velocities[i] =
          ahead.velocities[i] + std::pow(h, 3) / 6 * snap + std::pow(h, 4) / 24 * crackle;
      const double a = size(after.acceleration), j = size(after.jerk);
      const double s = size(snap + h * crackle), c = size(crackle);
      const double wanted = std::sqrt(eta * (a * s + j * j) / (j * c + s * s));
      if (2 * h <= longest && std::fmod(now, 2 * h) == 0) steps[i] *= 2;
      while (steps[i] > wanted) steps[i] /= 2;
      times[i] = now;
      ++taken;
    }
  }
  return taken;
}

}  // namespace warpstep::test
