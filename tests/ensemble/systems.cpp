#include "ensemble/systems.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace warpstep::ensemble::test {
namespace {

double length(Vec3d vector) { return std::sqrt(dot(vector, vector)); }

/// The rates of change, in the places of the positions and velocities.
Bodies rates_of(const Bodies& bodies) {
  Bodies rates = bodies;
  rates.positions = bodies.velocities;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    rates.velocities[i] = {};
    for (std::size_t j = 0; j < bodies.size(); ++j) {
      if (j == i) continue;
      const Vec3d gap = bodies.positions[j] - bodies.positions[i];
      rates.velocities[i] = rates.velocities[i] + bodies.masses[j] / std::pow(length(gap), 3) * gap;
    }
  }
  return rates;
}

Bodies moved(Bodies bodies, const Bodies& rates, double time) {
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    bodies.positions[i] = bodies.positions[i] + time * rates.positions[i];
    bodies.velocities[i] = bodies.velocities[i] + time * rates.velocities[i];
  }
  return bodies;
}

}  // namespace

Bodies planetary(const std::vector<Planet>& planets, double star_radius) {
  Bodies bodies;
  add_body(bodies, 1, {}, {}, star_radius);
  std::vector<Elements> elements;
  for (const Planet& planet : planets) {
    add_body(bodies, planet.mass, {}, {}, planet.radius);
    elements.push_back(planet.elements);
  }
  place_system(Convention::jacobi, 1, 0, bodies.masses, elements, bodies.positions,
               bodies.velocities);
  return bodies;
}

Bodies drawn_system(std::uint64_t seed, int planets, double mass, double spacing) {
  std::mt19937_64 random(seed);
  const auto up_to = [&](double most) { return most * 0x1p-64 * static_cast<double>(random()); };
  std::vector<Planet> drawn;
  drawn.reserve(planets);
  for (int k = 0; k < planets; ++k) {
    drawn.push_back(
        {mass * (0.5 + up_to(1)),
         {std::pow(spacing, k), up_to(0.05), up_to(0.05), up_to(6), up_to(6), up_to(6)}});
  }
  return planetary(drawn);
}

Bodies figure_eight() {
  const Vec3d position{0.97000435669734, -0.24308753153583, 0};
  const Vec3d velocity{-0.93240737144104, -0.86473146092102, 0};
  Bodies bodies;
  add_body(bodies, 1, position, -0.5 * velocity);
  add_body(bodies, 1, -1 * position, -0.5 * velocity);
  add_body(bodies, 1, {}, velocity);
  return bodies;
}

void add_body(Bodies& bodies, double mass, Vec3d position, Vec3d velocity, double radius) {
  bodies.masses.push_back(mass);
  bodies.positions.push_back(position);
  bodies.velocities.push_back(velocity);
  bodies.radii.push_back(radius);
}

Ensemble ensemble_of(const std::vector<Bodies>& systems) {
  Ensemble ensemble;
  for (const Bodies& system : systems) {
    for (std::size_t i = 0; i < system.size(); ++i) {
      add_body(ensemble.bodies, system.masses[i], system.positions[i], system.velocities[i],
               system.radii.empty() ? 0 : system.radii[i]);
    }
    ensemble.starts.push_back(ensemble.bodies.size());
    ensemble.times.push_back(0);
  }
  return ensemble;
}

Bodies system_in(const Ensemble& ensemble, std::size_t system) {
  const Bodies& all = ensemble.bodies;
  Bodies bodies;
  for (std::size_t i = ensemble.starts[system]; i < ensemble.starts[system + 1]; ++i) {
    add_body(bodies, all.masses[i], all.positions[i], all.velocities[i], all.radii[i]);
  }
  return bodies;
}

void finish(Simulation& simulation, const tune::Plan& plan) {
  while (!simulation.arrived()) {
    simulation.advance(std::int64_t{1} << 40, plan);
    simulation.collect(true);
  }
}

void finish(Simulation& simulation) { finish(simulation, simulation.proposal().guess); }

Outcome outcome_of(Simulation& simulation) {
  return {simulation.snapshot(), simulation.take_findings(), simulation.counts()};
}

double distance_between(const Bodies& a, const Bodies& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double distance = length(a.positions[i] - b.positions[i]);
    if (std::isnan(distance)) return distance;
    largest = std::max(largest, distance);
  }
  return largest;
}

double energy_of(const Bodies& bodies) {
  double energy = 0;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    energy += bodies.masses[i] * dot(bodies.velocities[i], bodies.velocities[i]) / 2;
    for (std::size_t j = 0; j < i; ++j) {
      energy -=
          bodies.masses[i] * bodies.masses[j] / length(bodies.positions[i] - bodies.positions[j]);
    }
  }
  return energy;
}

Bodies reference_motion(Bodies bodies, double time, int steps) {
  const double step = time / steps;
  for (int count = 0; count < steps; ++count) {
    const Bodies first = rates_of(bodies);
    const Bodies second = rates_of(moved(bodies, first, step / 2));
    const Bodies third = rates_of(moved(bodies, second, step / 2));
    const Bodies fourth = rates_of(moved(bodies, third, step));
    bodies = moved(moved(moved(moved(bodies, first, step / 6), second, step / 3), third, step / 3),
                   fourth, step / 6);
  }
  return bodies;
}

}  // namespace warpstep::ensemble::test
