#include "ensemble/course.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "ensemble/physics.hpp"

namespace warpstep::ensemble {

namespace {

using physics::operator-;

/// The largest `rate(gap, mass)` over the pairs with any mass and any distance whose earlier body
/// is among the first `leaders`.
template <class Rate>
double largest_rate(std::span<const Body> bodies, std::size_t leaders, double gravity, Rate rate) {
  double largest = 0;
  for (std::size_t j = 0; j < std::min(leaders, bodies.size()); ++j) {
    for (std::size_t i = j + 1; i < bodies.size(); ++i) {
      const Motion<double> gap = bodies[i].seen - bodies[j].seen;
      const double mass = gravity * (bodies[i].mass + bodies[j].mass);
      if (mass > 0 && gap.position != Vec3d{}) largest = std::max(largest, rate(gap, mass));
    }
  }
  return largest;
}

// These two give the square of a mean motion.
double if_bound(const Motion<double>& gap, double mass) {
  const double inverse = 1 / std::sqrt(dot(gap.position, gap.position));
  const double inverse_a = 2 * inverse - dot(gap.velocity, gap.velocity) / mass;
  // Rounding alone must not bind a parabola.
  return inverse_a > 1e-12 * inverse ? mass * inverse_a * inverse_a * inverse_a : 0;
}

double if_circular(const Motion<double>& gap, double mass) {
  return mass * std::pow(dot(gap.position, gap.position), -1.5);
}

double innermost_period(std::span<const Body> bodies, double gravity, double last_period) {
  double rate = largest_rate(bodies, 1, gravity, if_bound);
  if (rate == 0 && last_period > 0) return last_period;
  if (rate == 0) rate = largest_rate(bodies, bodies.size(), gravity, if_circular);
  return 2 * std::numbers::pi / std::sqrt(rate);
}

}  // namespace

double timescale_of(std::span<const Body> bodies, double gravity) {
  const auto quickness = [](const Motion<double>& gap, double mass) {
    return physics::quickness(gap, mass);
  };
  return 1 / std::sqrt(largest_rate(bodies, bodies.size(), gravity, quickness));
}

void order_outwards(std::span<Body> bodies, double gravity) {
  if (bodies.size() < 3 || bodies[0].mass == 0) return;
  std::array<physics::Apsides, max_bodies> by_number;
  const auto apsides = [&](const Body& body) -> physics::Apsides& {
    return by_number[static_cast<std::size_t>(body.number)];
  };
  const std::span planets = bodies.subspan(1);
  for (const Body& planet : planets) {
    apsides(planet) = physics::apsides_of(
        physics::shape_of(planet.seen - bodies[0].seen, gravity * (bodies[0].mass + planet.mass)));
  }
  for (auto planet = planets.begin(); planet != planets.end(); ++planet) {
    const auto encloses = [&](const Body& other) {
      return other.mass > 0 && apsides(*planet).farthest < apsides(other).nearest;
    };
    std::rotate(std::find_if(planets.begin(), planet, encloses), planet, planet + 1);
  }
}

Course course_of(std::span<const Body> bodies, double gravity, double time, const Stage& stage,
                 double last_period) {
  const double period = innermost_period(bodies, gravity, last_period);
  const auto length = [&](Span span) {
    return span.in_periods && span.value != 0 ? span.value * period : span.value;
  };
  const double duration = stage.until ? *stage.until - time : length(stage.duration);
  const double step = std::min(length(stage.dt), std::abs(duration));

  // A step that the run itself has made so short is held to the same limit as an adaptive one.
  const char* obstacle = nullptr;
  if (!std::isfinite(duration)) {
    obstacle = "it has no orbit, so its duration cannot be given in periods. Give a time.";
  } else if (step > 0 && std::abs(duration) >
                             (last_period > 0 && stage.dt.in_periods ? 0x1p40 : 0x1p52) * step) {
    obstacle = "it would take more than 2^52 steps. Use a longer step or a shorter stage.";
  } else if (stage.method == Method::wh && bodies.size() > 1 && bodies[0].mass == 0) {
    obstacle =
        "its first body is massless, and `wh` takes that for the star. Put the star first, or use "
        "`hermite` or `radau`.";
  }
  return {period, duration, step, obstacle};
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
  const Course course = course_of(bodies, ensemble.gravity, ensemble.times[system], stage, 0);
  if (course.obstacle != nullptr) throw BadSystem(system, course.obstacle);
  const auto outweighs_star = [&](const Body& body) { return body.mass > bodies[0].mass; };
  if (stage.method == Method::wh && std::ranges::any_of(bodies, outweighs_star)) {
    throw BadSystem(system,
                    "its first body is not the heaviest, and `wh` takes that for the star. Put the "
                    "star first, or use `hermite` or `radau`.");
  }
}

}  // namespace warpstep::ensemble
