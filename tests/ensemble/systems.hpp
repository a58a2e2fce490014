#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/bodies.hpp"
#include "core/orbit.hpp"
#include "ensemble/simulation.hpp"

/// Systems to test with, ways to run them, and a plain reference to compare them with.
namespace warpstep::ensemble::test {

struct Planet {
  double mass = 0;
  Elements elements;
  double radius = 0;
};

/// About a star of mass 1, from Jacobi elements, with G = 1.
Bodies planetary(const std::vector<Planet>& planets, double star_radius = 0);
/// Planets on mildly eccentric, inclined orbits from a = 1 outwards, each `spacing` times the last.
Bodies drawn_system(std::uint64_t seed, int planets, double mass = 1e-4, double spacing = 1.6);
/// Chenciner and Montgomery 2000, Ann. Math. 152, 881.
Bodies figure_eight();
inline constexpr double figure_eight_period = 6.32591398292621;

void add_body(Bodies& bodies, double mass, Vec3d position, Vec3d velocity, double radius = 0);
Ensemble ensemble_of(const std::vector<Bodies>& systems);
Bodies system_in(const Ensemble& ensemble, std::size_t system);

/// Advances until it has arrived.
void finish(Simulation& simulation, const tune::Plan& plan);
void finish(Simulation& simulation);

struct Outcome {
  Snapshot snapshot;
  Findings findings;
  Counts counts;

  [[nodiscard]] Bodies system(std::size_t index = 0) const {
    return system_in(snapshot.ensemble, index);
  }
};

Outcome outcome_of(Simulation& simulation);

/// The largest distance between two positions of a body.
double distance_between(const Bodies& a, const Bodies& b);
double energy_of(const Bodies& bodies);
/// Newton's equations with G = 1, by so many classical Runge-Kutta steps.
Bodies reference_motion(Bodies bodies, double time, int steps);

}  // namespace warpstep::ensemble::test
