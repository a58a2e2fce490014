// Each method against statistical mechanics. Bounds are about four standard errors.

#include <algorithm>
#include <cmath>
#include <functional>

#include "md/on_device.hpp"
#include "warpstep/error.hpp"

namespace warpstep::test {
namespace {

using md::Shift;
using enum md::Thermostat;

struct Moments {
  double mean = 0, variance = 0;
};

using Probe = std::function<double(const md::Observables&)>;

Moments sample(md::Simulation& simulation, int samples, int steps_between, const Probe& probe) {
  double sum = 0, sum2 = 0;
  for (int each = 0; each < samples; ++each) {
    run(simulation, steps_between);
    const double value = probe(simulation.measure());
    sum += value;
    sum2 += value * value;
  }
  return {sum / samples, sum2 / samples - sum * sum / samples / samples};
}

md::Stage liquid() { return nve(1'000'000, {lj(0, 0, 1, 1, 1.8, Shift::force)}); }

Configuration gas(std::size_t count, int dimensions = 3) {
  return scattered({.lx = 20, .ly = 20, .lz = 20, .dimensions = dimensions}, count, 1, 0);
}

/// For each of two types.
std::array<double, 2> mean_squared_displacements(const Configuration& from,
                                                 const Configuration& to) {
  std::array<double, 2> sums{};
  for (std::size_t id = 0; id < from.size(); ++id) {
    const Vec3d moved = unwrapped(to, id) - unwrapped(from, id);
    sums.at(from.types[id]) += dot(moved, moved) * 2 / static_cast<double>(from.size());
  }
  return sums;
}

class Methods : public OnDevice {};
WARPSTEP_ON_SETTINGS(Methods, fastest_settings());

TEST_P(Methods, StochasticBathsGiveTheCanonicalMeanAndVarianceOfKineticEnergy) {
  for (const md::Thermostat thermostat : {rescaling, langevin, dpd}) {
    SCOPED_TRACE(static_cast<int>(thermostat));
    md::Stage stage = bathed(liquid(), thermostat, 1.2, thermostat == dpd ? 40 : 10);
    stage.bath.tau = 0.04;
    stage.dt = 0.004;
    md::Simulation simulation = start(melt(3), stage);
    run(simulation, 500);
    const std::int64_t freedom = thermostat == langevin ? 324 : 321;
    EXPECT_EQ(simulation.measure().degrees_of_freedom, freedom);
    const Moments kinetic = sample(simulation, 1000, 20, &md::Observables::kinetic_energy);
    const double half = static_cast<double>(freedom) / 2;
    EXPECT_NEAR(kinetic.mean / half, 1.2, 0.02);
    EXPECT_NEAR(kinetic.variance / (half * 1.2 * 1.2), 1, 0.2);
  }
}

TEST_P(Methods, ConservedEnergyStaysWhileTheBathHeatsAndThePistonsMove) {
  for (const md::Thermostat thermostat : {nose_hoover, rescaling, langevin}) {
    md::Stage fixed = bathed(liquid(), thermostat, 2);
    fixed.dt = 0.002;
    fixed.bath.tau = 0.5;
    for (const md::Stage& stage :
         {fixed, at_pressure(fixed, 3), at_pressure(fixed, 3, {0, -1, 1})}) {
      SCOPED_TRACE(testing::Message() << static_cast<int>(thermostat) << ' ' << stage.deforms());
      md::Simulation simulation = start(melt(4), stage);
      const md::Observables first = simulation.measure();
      run(simulation, 1500);
      const md::Observables last = simulation.measure();
      const double gained = last.potential_energy + last.kinetic_energy - first.potential_energy -
                            first.kinetic_energy;
      EXPECT_GT(gained, 50);
      EXPECT_NEAR(last.conserved_energy.value_or(NAN), first.conserved_energy.value_or(NAN), 1.5);
    }
  }
}

TEST_P(Methods, ErrorOfTheConservedEnergyUnderABarostatIsOfSecondOrder) {
  const auto error_with = [](double dt) {
    md::Stage stage = at_pressure(bathed(liquid(), nose_hoover, 1.5), 8);
    stage.dt = dt;
    md::Simulation simulation = start(melt(3), stage);
    const auto conserved = [](const md::Observables& found) {
      return found.conserved_energy.value_or(NAN);
    };
    return std::sqrt(
        sample(simulation, 10, static_cast<int>(std::lround(0.04 / dt)), conserved).variance);
  };
  EXPECT_NEAR(error_with(0.004) / error_with(0.002), 4, 0.6);
}

TEST_P(Methods, BarostatReturnsTheDensityOfTheRunAtConstantVolume) {
  md::Stage fixed = bathed(nve(1'000'000), nose_hoover, 1.5);
  fixed.interactions.pairs[0].tail = true;
  md::Simulation reference = start(melt(4), fixed);
  run(reference, 1500);
  const double pressure = sample(reference, 600, 10, &md::Observables::pressure).mean;

  for (const md::Thermostat thermostat : {nose_hoover, langevin}) {
    md::Stage stage = at_pressure(bathed(fixed, thermostat, 1.5), pressure);
    stage.jump = {.volume = 350};
    md::Simulation simulation = start(reference.configuration(), stage);
    run(simulation, 3000);
    EXPECT_NEAR(256 / sample(simulation, 600, 10, &md::Observables::volume).mean, 0.8442, 0.005);
  }
}

// The volume of N ideal particles, with the centre of mass held, has a gamma distribution.
TEST_P(Methods, IdealGasHasTheVolumeAndFluctuationsOfItsEnsemble) {
  for (const int dimensions : {2, 3}) {
    const double volume = std::pow(20, dimensions);
    md::Stage stage = at_pressure(bathed(nve(1'000'000, {}), rescaling, 1), 20 / volume);
    stage.dt = 0.05;
    md::Simulation simulation = start(with_temperature(gas(20, dimensions), 1), stage);
    const Moments found = sample(simulation, 2000, 50, &md::Observables::volume);
    EXPECT_NEAR(found.mean / volume, 1, 0.025);
    EXPECT_NEAR(found.variance / (volume * volume / 20), 1, 0.2);
  }
}

TEST_P(Methods, BarostatThatShrinksTheBoxToTwiceTheCutoffStopsWithBothLengths) {
  md::Simulation simulation = start(melt(3), at_pressure(nvt(5000, 1), 30));
  EXPECT_THAT([&] { run(simulation, 5000); },
              testing::ThrowsMessage<RunError>(testing::ContainsRegex("2\\.5 .* box \\([45]")));
}

TEST_P(Methods, ParticlesDiffuseAtTheTemperatureOverTheirDrag) {
  Configuration system = with_types(gas(4000), 2);
  system.masses.assign(system.size(), 0.3);
  for (const md::Thermostat thermostat : {brownian, langevin}) {
    md::Stage stage = bathed(nve(400, {}), thermostat, 1.5);
    stage.dt = 0.02;
    stage.bath.gamma = {2, 5};
    md::Simulation simulation = start(with_temperature(system, 1.5), stage);
    run(simulation, stage.steps);
    const auto found = mean_squared_displacements(system, simulation.configuration());
    for (const std::size_t type : {0, 1}) {
      const double gamma = stage.bath.gamma[type],
                   coasting = thermostat == langevin ? 0.3 / gamma : 0;
      EXPECT_NEAR(found.at(type) / (6 * 1.5 / gamma * (8 - coasting)), 1, 0.07);
    }
    EXPECT_NEAR(simulation.measure().temperature, 1.5, 0.08);
  }
}

// Either heading's correlation is exp(-rate t), which gives the same form of displacement.
TEST_P(Methods, FreeActiveParticlesFollowTheirAnalyticDisplacement) {
  using Kind = md::Propulsion::Kind;
  for (const int dimensions : {2, 3}) {
    const Configuration system = with_types(gas(4000, dimensions), 2);
    md::Stage stage = bathed(nve(400, {}), brownian, 0.1, 2);
    stage.dt = 0.01;
    stage.propulsion = {{Kind::brownian, 6, 1}, {Kind::ornstein_uhlenbeck, 4, 1.5}};
    md::Simulation simulation = start(system, stage);
    for (const double time : {0.5, 4.0}) {
      run(simulation, std::lround(time / stage.dt) - simulation.step());
      const auto expected = [&](double speed2, double rate) {
        return 2 * dimensions * 0.05 * time +
               2 * speed2 / (rate * rate) * (rate * time - 1 + std::exp(-rate * time));
      };
      const auto found = mean_squared_displacements(system, simulation.configuration());
      EXPECT_NEAR(found[0] / expected(9, dimensions - 1), 1, 0.06);
      EXPECT_NEAR(found[1] / expected(4 * dimensions, 1.5), 1, 0.09);
    }
  }
}

TEST_P(Methods, SwapsLeaveEquilibriumAveragesUnchanged) {
  const Configuration system = with_diameters(melt(3), 0.7, 1.2);
  md::Stage stage =
      bathed(nve(1'000'000, {sized(lj(0, 0, 1, 1, 1.5, Shift::force), 0.2)}), rescaling, 2);
  stage.dt = 0.003;
  const auto mean_pressure = [](md::Simulation& simulation) {
    run(simulation, 1500);
    return sample(simulation, 1000, 20, &md::Observables::pressure).mean;
  };
  md::Simulation without = start(system, stage);
  stage.swaps = {.every = 20, .attempts = 108};
  md::Simulation with = start(system, stage);
  EXPECT_NEAR(mean_pressure(with), mean_pressure(without), 0.09);
  EXPECT_THAT(with.measure().swap_acceptance.value_or(0), testing::DoubleNear(0.45, 0.25));

  const std::vector<double> diameters = with.configuration().diameters;
  EXPECT_NE(diameters, system.diameters);
  EXPECT_TRUE(std::ranges::is_permutation(diameters, system.diameters));
  expect_all_pairs_now(with, stage);
}

TEST_P(Methods, FireTakesAJammedPackingToItsTolerance) {
  for (const int dimensions : {2, 3}) {
    const double edge = dimensions == 2 ? 20 : 7.1;
    const Box box{.lx = edge, .ly = edge, .lz = edge, .dimensions = dimensions};
    md::Stage stage = nve(100'000, {sized(harmonic_spheres())});
    stage.dt = 0.05;
    stage.max_move = 0.1;
    const double tolerance = by_precision(1e-5, 1e-10);
    stage.tolerance = tolerance;
    md::Simulation simulation = start(with_diameters(scattered(box, 460, 1, 0), 0.8, 1.2), stage);
    run(simulation, stage.steps);
    ASSERT_TRUE(simulation.converged());
    EXPECT_LT(simulation.step(), 20'000);

    double largest = 0;
    for (const Vec3d& force : simulation.configuration(true).forces) {
      largest = std::max(largest, std::sqrt(dot(force, force)));
    }
    const md::Observables found = simulation.measure();
    EXPECT_LE(largest, tolerance);
    EXPECT_NEAR(found.max_force.value_or(0) / largest, 1, 1e-6);
    EXPECT_GT(found.pressure, 1e-3) << "it is jammed";
    EXPECT_EQ(found.kinetic_energy, 0);
  }
}

TEST_P(Methods, GroupsKeepTheirOwnTemperaturesOnTheirOwnAxes) {
  md::Stage stage = bathed(nve(1'000'000, {}), langevin, 1, 20);
  stage.groups = {{.name = "hot", .types = {1}}};
  stage.group_baths = {{0, {rescaling, {3, 3}, 0.05, {}, 0, {false, true, true}}}};
  const Configuration system = with_temperature(with_types(gas(400), 2), 0.5);
  md::Simulation simulation = start(system, stage);
  run(simulation, 100);
  const auto hot = [](const md::Observables& found) { return found.group_temperatures.at(0); };
  EXPECT_NEAR(sample(simulation, 200, 10, hot).mean, 3, 0.09);
  EXPECT_NEAR(sample(simulation, 200, 10, &md::Observables::temperature).mean,
              (3 * 1 + 2 * 3 + 0.5) / 6, 0.05);
  EXPECT_NEAR(simulation.configuration().velocities[1].x, system.velocities[1].x, 1e-7);
}

}  // namespace
}  // namespace warpstep::test
