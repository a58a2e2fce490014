#include <cmath>
#include <numeric>

#include "md/on_device.hpp"
#include "warpstep/error.hpp"

namespace warpstep::test {
namespace {

using md::Shift;

class Dynamics : public OnDevice {
 protected:
  static void expect_verlet(const Configuration& system, const md::Stage& stage, double tolerance) {
    const Configuration expected = verlet(system, stage);
    const Configuration found = expect_same_bits(system, stage).configuration();
    std::vector<Vec3d> positions;
    for (std::size_t id = 0; id < found.size(); ++id) positions.push_back(unwrapped(found, id));
    EXPECT_LT(relative_error(positions, expected.positions), tolerance);
    EXPECT_LT(relative_error(found.velocities, expected.velocities), tolerance);
  }

  static double total_energy(md::Simulation& simulation) {
    const md::Observables found = simulation.measure();
    return found.potential_energy + found.kinetic_energy;
  }
};
WARPSTEP_ON_EVERY_DEVICE(Dynamics);

TEST_P(Dynamics, EmptySystemRuns) {
  md::Simulation simulation = expect_same_bits(particles_at(cube(6), {}), nvt(2000, 1));
  EXPECT_EQ(simulation.step(), 2000);
  EXPECT_EQ(simulation.measure().temperature, 0);
  EXPECT_EQ(simulation.configuration().size(), 0);
}

TEST_P(Dynamics, UnequalMassesInATriclinicBoxFollowVelocityVerlet) {
  Configuration system =
      with_types(scattered({.lx = 8, .ly = 7, .lz = 7, .xy = 2, .xz = 1, .yz = -2}, 180, 1), 2);
  for (const std::uint32_t type : system.types) system.masses.push_back(type == 0 ? 1.0 : 3.7);
  expect_verlet(with_temperature(system, 1), nve(40, kob_andersen(Shift::force)),
                by_precision(2e-5, 1e-10));
}

TEST_P(Dynamics, FastParticleThatCrossesTheSkinInAStepMissesNoPair) {
  // It skims a layer of particles at 1.5 diameters, moving 1.3 each step.
  Configuration system = in_box(scattered({.lx = 30, .ly = 8, .dimensions = 2}, 120, 2), cube(30));
  system.positions.push_back({0, 0, 1.5});
  system.types.push_back(0);
  system.velocities.resize(system.size());
  system.velocities.back() = {260, 0, 0};
  const md::Stage stage = nve(30, {lj(0, 0, 1, 1, 2.5, Shift::force)});
  const Configuration expected = verlet(system, stage);
  const Configuration found = expect_same_bits(system, stage).configuration();
  EXPECT_LT(relative_error(found.velocities,
                           {expected.velocities.begin(), expected.velocities.end() - 1}),
            by_precision(1e-4, 1e-10));
  EXPECT_EQ(found.images.back().x, 1);
}

TEST_P(Dynamics, PositionsOnFacesOrFarAwayAreWrappedWithTheirImages) {
  const std::vector<Vec3d> positions = {{5, -5, -0.0},
                                        {std::nextafter(5.0, 0.0), 0, 2},
                                        {std::nextafter(10.0, 0.0), 10, 4},
                                        {1002, -30003, 7}};
  Configuration system = particles_at(cube(10), positions);
  system.images = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {1, 2, 3}};
  const Configuration found = start(system, nve(0)).configuration();
  for (std::size_t id = 0; id < positions.size(); ++id) {
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_GE(found.positions[id][axis], -5);
      EXPECT_LT(found.positions[id][axis], 5);
      EXPECT_NEAR(unwrapped(found, id)[axis], unwrapped(system, id)[axis], 1e-8);
    }
  }
  EXPECT_EQ(found.images[3], (Vec3i{101, -2998, 4}));
}

TEST_P(Dynamics, IdealGasFliesStraightThroughManyImages) {
  expect_verlet(with_temperature(scattered(cube(6), 40, 3), 100), nve(1500, {}),
                by_precision(1e-6, 1e-12));
}

TEST_P(Dynamics, ParticlesLeaveThroughOpenSidesAndNeverComeBack) {
  Box box = cube(6);
  box.periodic = {false, true, false};
  Configuration system = with_temperature(in_box(scattered(cube(5.5), 20, 4, 1.1), box), 0.1);
  system.positions[0] = {5, 0, 0};
  system.velocities[0] = {400, 0, 0};
  const md::Stage stage = nve(600, {lj(0, 0, 1, 1, 2.5, Shift::force)});
  md::Simulation simulation = expect_same_bits(system, stage);
  const Configuration found = simulation.configuration();
  EXPECT_NEAR(found.positions[0].x, verlet(system, stage).positions[0].x, 1e-2);
  EXPECT_GT(found.positions[0].x, 1000);
  EXPECT_EQ(found.images[0].x, 0);
  EXPECT_EQ(simulation.state().precision, Precision::full) << "the positions have widened";
  expect_all_pairs_now(simulation, stage);
}

TEST_P(Dynamics, GasThatIsSqueezedIntoADropLosesNoPair) {
  Configuration system = scattered(cube(40), 600, 5, 2.5);
  for (const Vec3d position : system.positions) system.velocities.push_back(-0.2 * position);
  const md::Stage stage = nve(800, {lj(0, 0, 1, 1, 5)});
  md::Simulation simulation = expect_same_bits(system, stage);
  EXPECT_GT(simulation.memory(), start(system, stage).memory()) << "storage has grown";
  expect_all_pairs_now(simulation, stage);
}

TEST_P(Dynamics, NewStageWithALongerCutoffSeesNoStaleList) {
  md::Simulation simulation = start(melt(5), nve(50, {lj(0, 0, 1, 1, 1.5)}));
  run(simulation, 50);
  const double kinetic = simulation.measure().kinetic_energy;
  const md::Stage second = nve(5, {lj(0, 0, 1, 1, 4)});
  simulation.begin_stage(second);
  EXPECT_EQ(simulation.measure().kinetic_energy, kinetic);
  expect_all_pairs_now(simulation, second);

  const Configuration expected = verlet(simulation.configuration(), second);
  run(simulation, 5);
  EXPECT_LT(relative_error(simulation.configuration().velocities, expected.velocities), 1e-5);
}

TEST_P(Dynamics, EnergyIsConservedUnderTheForceShift) {
  md::Simulation simulation = start(melt(5), nve(10'500, {lj(0, 0, 1, 1, 2.5, Shift::force)}));
  run(simulation, 500);
  const auto mean_energy = [&] {
    double sum = 0;
    for (int sample = 0; sample < 50; ++sample) {
      run(simulation, 20);
      sum += total_energy(simulation);
    }
    return sum / 50 / 500;
  };
  const double early = mean_energy();
  run(simulation, 8000);
  EXPECT_NEAR(mean_energy(), early, 1e-4);
}

TEST_P(Dynamics, ThermostatGivesTheCanonicalMeanAndVarianceOfTemperature) {
  constexpr int samples = 1500;
  md::Stage stage = nvt(2000 + 20 * samples, 1.2);
  stage.bath.tau =
      0.06;  // Near the liquid's own vibrations, so that the samples are nearly independent.
  md::Simulation simulation = start(melt(3), stage);
  run(simulation, 2000);
  double sum = 0, sum2 = 0;
  for (int sample = 0; sample < samples; ++sample) {
    run(simulation, 20);
    const double temperature = simulation.measure().temperature;
    sum += temperature;
    sum2 += temperature * temperature;
  }
  const double mean = sum / samples;
  EXPECT_NEAR(mean, 1.2, 0.012);
  EXPECT_NEAR((sum2 / samples - mean * mean) / (2 * 1.2 * 1.2 / (3 * 107)), 1, 0.3);
}

TEST_P(Dynamics, FrictionGrowsAtTheRateThatTauSets) {
  const Configuration gas = with_temperature(scattered(cube(10), 100, 6), 2);
  md::Stage stage = nvt(1, 0.5, {});
  stage.bath.tau = 0.7;
  md::Simulation simulation = start(gas, stage);
  const double temperature = simulation.measure().temperature;
  run(simulation, 1);
  const md::State& state = simulation.state();
  EXPECT_NEAR(state.control.baths[0].friction / state.units.time,
              0.005 * (temperature / 0.5 - 1) / 0.49, 1e-7);
}

TEST_P(Dynamics, TemperatureFollowsARamp) {
  md::Stage stage = nvt(6000, 2);
  stage.bath.temperature.to = 1;
  md::Simulation simulation = start(melt(4), stage);
  run(simulation, 4000);
  double sum = 0;
  for (int sample = 0; sample < 100; ++sample) {
    run(simulation, 10);
    sum += simulation.measure().temperature;
  }
  EXPECT_NEAR(sum / 100, 1.25, 0.03);
}

TEST_P(Dynamics, ThermostatOnASystemAtRestGivesNoNan) {
  md::Stage stage = nvt(20'000, 1);
  stage.bath.tau = 0.02;
  md::Simulation simulation = start(particles_at(cube(10), {{0, 0, 0}, {4, 0, 0}}), stage);
  run(simulation, stage.steps);
  EXPECT_EQ(simulation.measure().kinetic_energy, 0);
}

TEST_P(Dynamics, QuenchTooDeepForTauStopsAndNamesTheThermostat) {
  for (const double target : {1e-6, 1e-100}) {
    md::Simulation simulation = start(melt(3), nvt(100, target));
    EXPECT_THAT([&] { run(simulation, 100); },
                testing::ThrowsMessage<RunError>(testing::ContainsRegex("thermostat.*tau = 0.2")));
  }
}

TEST_P(Dynamics, FrictionRelaxesAfterItHasStoppedEveryParticle) {
  md::Simulation simulation =
      start(with_temperature(scattered(cube(10), 20, 8), 1), nvt(300, 1e-3, {}));
  run(simulation, 200);
  const double friction =
      simulation.state().control.baths[0].friction / simulation.state().units.time;
  run(simulation, 100);
  ASSERT_LT(simulation.measure().temperature, 1e-30);
  EXPECT_NEAR(simulation.state().control.baths[0].friction / simulation.state().units.time,
              friction - 0.5 / 0.04, 1e-6);
}

TEST_P(Dynamics, RampToAlmostZeroStillCools) {
  md::Stage stage = nvt(4000, 1);
  stage.bath.temperature.to = 1e-100;
  md::Simulation simulation = start(melt(4), stage);
  run(simulation, 3600);
  EXPECT_NEAR(simulation.measure().temperature, 0.1, 0.05);
}

TEST_P(Dynamics, StepTenTimesTooLongStopsAtTheSameStepAndParticleUnderEveryPlan) {
  md::Stage stage = nve(1000);
  stage.dt = 0.05;
  std::string first_message;
  for (const tune::Plan& plan : plans_by_knob(start(melt(5), stage).proposal())) {
    md::Simulation simulation = start(melt(5), stage);
    try {
      run(simulation, stage.steps, plan);
      FAIL() << "the run went on";
    } catch (const RunError& error) {
      if (first_message.empty()) first_message = error.what();
      EXPECT_EQ(error.what(), first_message);
    }
    md::Simulation good = start(melt(5), stage);
    run(good, simulation.step());
    EXPECT_EQ(md::state_hash(simulation.state()), md::state_hash(good.state()));
  }
  EXPECT_THAT(first_message, testing::ContainsRegex("step [0-9]+: particle [0-9]+ .*dt = 0.05"));
}

TEST_P(Dynamics, BlowUpAtTheFirstStepBlamesAnOverlapOnlyIfThereIsOne) {
  Configuration system = particles_at(cube(10), {{0, 0, 0}, {0.2, 0, 0}});
  const auto first_step = [&] {
    md::Simulation simulation = start(system, nve(1));
    run(simulation, 1);
  };
  EXPECT_THAT(first_step, testing::ThrowsMessage<RunError>(testing::HasSubstr("overlap")));
  system.positions[1].x = 4;
  system.velocities = {{0, 600, 0}, {0, 0, 0}};
  EXPECT_THAT(first_step,
              testing::ThrowsMessage<RunError>(testing::Not(testing::HasSubstr("overlap"))));
}

TEST_P(Dynamics, ReducedUnitsElectronVoltsAndSiAgree) {
  struct Argon {
    double sigma, epsilon, mass;
  };
  const Configuration reduced = with_temperature(scattered(cube(7), 200, 7), 1);
  md::Simulation expected = start(reduced, nve(10));
  const md::Observables before = expected.measure();
  run(expected, 10);

  for (const Argon argon : {Argon{3.405, 0.010323, 39.948}, {3.405e-10, 1.654e-21, 6.634e-26}}) {
    const double speed = std::sqrt(argon.epsilon / argon.mass);
    Configuration system = in_box(reduced, cube(7 * argon.sigma));
    for (std::size_t id = 0; id < system.size(); ++id) {
      system.positions[id] = argon.sigma * system.positions[id];
      system.velocities[id] = speed * system.velocities[id];
      system.masses[id] = argon.mass;
    }
    md::Stage stage = nve(10, {lj(0, 0, argon.epsilon, argon.sigma, 2.5 * argon.sigma)});
    stage.dt *= argon.sigma / speed;

    const double tolerance = by_precision(1e-5, 1e-10);
    md::Simulation simulation = start(system, stage);
    EXPECT_NEAR(simulation.measure().virial / argon.epsilon / before.virial, 1, tolerance);
    run(simulation, 10);
    EXPECT_NEAR(total_energy(simulation) / argon.epsilon / total_energy(expected), 1, tolerance);
    std::vector<Vec3d> velocities = simulation.configuration().velocities;
    for (Vec3d& velocity : velocities) velocity = 1 / speed * velocity;
    EXPECT_LT(relative_error(velocities, expected.configuration().velocities), tolerance);
  }
}

TEST_P(Dynamics, StepCountPastThirtyTwoBitsChangesNothing) {
  Configuration early = melt(4), late = early;
  early.step = 1024 - 30;
  late.step = (std::int64_t{1} << 32) - 30;
  md::Simulation first = start(early, nvt(100, 1)), second = start(late, nvt(100, 1));
  run(first, 100);
  run(second, 100);
  EXPECT_EQ(second.configuration().step, (std::int64_t{1} << 32) + 70);
  EXPECT_EQ(second.state().coordinates, first.state().coordinates);
}

}  // namespace
}  // namespace warpstep::test
