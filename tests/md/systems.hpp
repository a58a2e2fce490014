#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/configuration.hpp"
#include "md/model.hpp"

/// Starts and models for tests.
namespace warpstep::test {

Box cube(double edge);

md::PairInteraction lj(std::size_t first_type, std::size_t second_type, double epsilon,
                       double sigma, double cutoff, md::Shift shift = md::Shift::none);

/// Constant energy with dt = 0.005, under unit Lennard-Jones unless `pairs` says otherwise.
md::Stage nve(std::int64_t steps, std::vector<md::PairInteraction> pairs = {lj(0, 0, 1, 1, 2.5)});
md::Stage nvt(std::int64_t steps, double temperature,
              std::vector<md::PairInteraction> pairs = {lj(0, 0, 1, 1, 2.5)});

/// With tau = 0.2, this drag for two types, and a range of 1.5 for pair friction.
md::Stage bathed(md::Stage stage, md::Thermostat thermostat, double temperature, double gamma = 1);
md::Stage at_pressure(md::Stage stage, double pressure, std::array<int, 3> pistons = {0, 0, 0});

/// Scaled by each pair's diameter.
md::PairInteraction sized(md::PairInteraction pair, double nonadditivity = 0);
md::PairInteraction harmonic_spheres();
std::vector<md::PairInteraction> kob_andersen(md::Shift shift);

/// Particles of one type, at rest.
Configuration particles_at(const Box& box, std::vector<Vec3d> positions);

/// The standard melt's start: 4 cells^3 particles on an fcc lattice, at temperature 1.44.
Configuration melt(int cells);

/// Particles thrown into a box, none closer than `gap`, at rest.
Configuration scattered(const Box& box, std::size_t count, std::uint64_t seed, double gap = 0.9);

/// Deals the types out in turn.
Configuration with_types(Configuration system, std::size_t types);
/// Draws velocities with no net momentum.
Configuration with_temperature(Configuration system, double temperature, std::uint64_t seed = 1);
/// Draws them uniformly.
Configuration with_diameters(Configuration system, double smallest, double largest);
Configuration in_box(Configuration system, const Box& box);

}  // namespace warpstep::test
