#include "ensemble/scales.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ensemble/physics.hpp"

namespace warpstep::ensemble {

Scales scales_of(std::span<const Body> bodies, double gravity) {
  using physics::operator-;
  double quickest = 0;
  double bound = 0;  // These are squares of mean motions.
  double circular = 0;
  for (std::size_t i = 1; i < bodies.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const Motion<double> gap = bodies[i].seen - bodies[j].seen;
      const double mass = gravity * (bodies[i].mass + bodies[j].mass);
      const double distance = std::sqrt(dot(gap.position, gap.position));
      if (mass == 0 || distance == 0) continue;
      quickest = std::max(quickest, physics::quickness(gap, mass));
      circular = std::max(circular, mass / (distance * distance * distance));
      const double inverse_a = 2 / distance - dot(gap.velocity, gap.velocity) / mass;
      // Rounding alone must not bind a parabola.
      if (j == 0 && inverse_a * distance > 1e-12) {
        bound = std::max(bound, mass * inverse_a * inverse_a * inverse_a);
      }
    }
  }
  return {.period = 2 * std::numbers::pi / std::sqrt(bound > 0 ? bound : circular),
          .timescale = 1 / std::sqrt(quickest)};
}

Course course_of(std::span<const Body> bodies, double gravity, double time, const Stage& stage) {
  const Scales scales = scales_of(bodies, gravity);
  const auto length = [&](Span span) {
    return span.in_periods && span.value != 0 ? span.value * scales.period : span.value;
  };
  const double duration = stage.until ? *stage.until - time : length(stage.duration);
  const double step = std::min(length(stage.dt), std::abs(duration));

  const char* obstacle = nullptr;
  if (!std::isfinite(duration)) {
    obstacle = "it has no orbit, so its duration cannot be given in periods. Give a time.";
  } else if (step > 0 && std::abs(duration) > 0x1p52 * step) {
    obstacle = "it would take more than 2^52 steps. Use a longer step or a shorter stage.";
  } else if (stage.method == Method::wh && bodies.size() > 1 && bodies[0].mass == 0) {
    obstacle =
        "its first body is massless, and `wh` takes that for the star. Put the star first, or use "
        "`hermite` or `radau`.";
  }
  return {scales, duration, step, obstacle};
}

Body body_of(const Ensemble& ensemble, std::size_t system, std::size_t number) {
  const Bodies& bodies = ensemble.bodies;
  const std::size_t index = ensemble.starts[system] + number;
  return {.number = static_cast<double>(number),
          .mass = bodies.masses[index],
          .radius = bodies.radii.empty() ? 0 : bodies.radii[index],
          .hill = 0,
          .seen = {bodies.positions[index], bodies.velocities[index]}};
}

void check_system(const Ensemble& ensemble, std::size_t system, const Stage& stage) {
  std::array<Body, max_bodies> all;
  const std::span bodies(all.data(), ensemble.bodies_in(system));
  for (std::size_t i = 0; i < bodies.size(); ++i) bodies[i] = body_of(ensemble, system, i);
  const Course course = course_of(bodies, ensemble.gravity, ensemble.times[system], stage);
  if (course.obstacle != nullptr) throw BadSystem(system, course.obstacle);
  const auto outweighs_star = [&](const Body& body) { return body.mass > bodies[0].mass; };
  if (stage.method == Method::wh && std::ranges::any_of(bodies, outweighs_star)) {
    throw BadSystem(system,
                    "its first body is not the heaviest, and `wh` takes that for the star. Put the "
                    "star first, or use `hermite` or `radau`.");
  }
}

}  // namespace warpstep::ensemble
