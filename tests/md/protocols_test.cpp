// What changes the box, the interactions or the particles' freedom, against exact results.

#include <cmath>

#include "md/on_device.hpp"
#include "warpstep/error.hpp"

namespace warpstep::test {
namespace {

using md::Shift;

Vec3d momentum_of(const Configuration& system) {
  Vec3d sum{};
  for (std::size_t id = 0; id < system.size(); ++id) {
    sum = sum + system.masses[id] * system.velocities[id];
  }
  return sum;
}

class Protocols : public OnDevice {
 protected:
  static void expect_pairs_now(md::Simulation& simulation, const md::Stage& stage) {
    const Configuration now = simulation.configuration(true);
    const Reference expected = all_pairs(now, stage.interactions.pairs);
    EXPECT_NEAR(simulation.measure().virial, expected.virial_trace(), 1e-7 * expected.energy_scale);
    EXPECT_LT(relative_error(now.forces, expected.forces), by_precision(1e-5, 1e-10));
  }
};
WARPSTEP_ON_EVERY_DEVICE(Protocols);

// SLLOD is Newton's law for the velocities with the flow, so a free particle flies straight.
TEST_P(Protocols, ShearedIdealGasFliesStraightThroughImagesAndFlips) {
  const Configuration system = with_temperature(scattered(cube(6), 40, 3), 4);
  md::Stage stage = nve(1000, {});
  stage.shear_rate = 0.7;
  md::Simulation simulation = start(system, stage);
  const Configuration first = simulation.configuration();
  run(simulation, stage.steps);
  const Configuration last = simulation.configuration();
  EXPECT_NEAR(std::abs(last.box.value_or(Box{}).xy), 3, 1e-9);
  std::vector<Vec3d> found, expected;
  for (std::size_t id = 0; id < system.size(); ++id) {
    EXPECT_NEAR(first.velocities[id].x, system.velocities[id].x + 0.7 * system.positions[id].y,
                1e-6);
    found.push_back(unwrapped(last, id));
    expected.push_back(system.positions[id] + 5 * first.velocities[id]);
  }
  EXPECT_LT(relative_error(found, expected), by_precision(1e-4, 1e-10));
}

TEST_P(Protocols, ShearAndShrinkingMissNoPairWhenOnlyTheBoxMoves) {
  for (const md::Reshape& change : {md::Reshape{.strain = {0, 0, 0, 1.7, 0, 0}},
                                    md::Reshape{.strain = {-0.3, 0, -0.2, 0, 0, 0}}}) {
    md::Stage stage = nve(60, {lj(0, 0, 1, 0.5, 2.5)});
    stage.frozen = {{}};
    stage.box_ramp = change;
    md::Simulation simulation = start(scattered(cube(10), 300, 1, 1.1), stage);
    while (simulation.step() < stage.steps) {
      run(simulation, 6);
      expect_pairs_now(simulation, stage);
    }
  }
}

TEST_P(Protocols, IsokineticShearHoldsThePeculiarTemperatureAndMeetsResistance) {
  md::Stage stage = bathed(nve(600), md::Thermostat::isokinetic, 0.722);
  stage.shear_rate = 1;
  md::Simulation simulation = start(melt(4), stage);
  run(simulation, stage.steps);
  EXPECT_NEAR(simulation.measure().temperature, 0.722, 1e-12);
  EXPECT_LT(simulation.measure().pressure_tensor[3], -1);
  expect_pairs_now(simulation, stage);
}

TEST_P(Protocols, BoxRampIsLinearAndLandsOnItsGoal) {
  Box box = cube(9);
  box.periodic[2] = false;
  md::Stage stage = nve(40);
  stage.box_ramp = {.edges = {7.0, 10.0}};
  md::Simulation simulation = start(scattered(box, 100, 1, 1.2), stage);
  run(simulation, 10);
  EXPECT_NEAR(simulation.measure().box.lx, 8.5, 1e-12);
  run(simulation, 30);
  box.lx = 7, box.ly = 10;
  EXPECT_EQ(simulation.measure().box, box);
  expect_pairs_now(simulation, stage);
}

TEST_P(Protocols, StepsOfStrainAreAffineAndAddUpPastHalfTheBox) {
  const Configuration system = scattered(cube(9), 150, 2, 1.3);
  md::Stage stage = nve(0);
  stage.jump = {.strain = {0, 0, 0, 0.3, 0, 0}};
  md::Simulation simulation = start(system, stage);
  for (int again = 0; again < 2; ++again) simulation.begin_stage(stage);
  const Configuration found = simulation.configuration();
  EXPECT_NEAR(found.box.value_or(Box{}).xy, -0.9, 1e-12);
  for (std::size_t id = 0; id < system.size(); ++id) {
    EXPECT_NEAR(unwrapped(found, id).x, system.positions[id].x + 0.9 * system.positions[id].y,
                1e-8);
  }
  expect_pairs_now(simulation, stage);
}

TEST_P(Protocols, RampedParametersHaveTheirValuesAtEachUpdateEvenFromZero) {
  md::Stage stage = nve(25, {lj(0, 0, 0, 0.9, 1.5)});
  stage.final_interactions = {.pairs = {lj(0, 0, 2, 1, 3)}};
  stage.ramp_every = 10;
  md::Simulation simulation = start(melt(4), stage);
  EXPECT_EQ(simulation.measure().potential_energy, 0);
  run(simulation, 13);
  expect_pairs_now(simulation, nve(0, {lj(0, 0, 0.8, 0.94, 2.1)}));
  run(simulation, 7);
  expect_pairs_now(simulation, nve(0, {lj(0, 0, 1.6, 0.98, 2.7)}));
  run(simulation, 5);
  expect_pairs_now(simulation, nve(0, {lj(0, 0, 2, 1, 3)}));
}

TEST_P(Protocols, DiametersFromOneToTenEqualAllPairs) {
  Configuration system = scattered(cube(26), 1500, 3, 0.9);
  for (std::size_t id = 0; id < system.size(); ++id) {
    system.diameters.push_back(1 + 9 / std::pow(1 + static_cast<double>(id) / 4, 1.5));
  }
  md::PairInteraction pair = sized(lj(0, 0, 1, 0.4, 1.25, Shift::force), 0.02);
  expect_all_pairs(system, nve(1, {pair}));
}

TEST_P(Protocols, CapTakesAnOverlappingStartApart) {
  const Configuration system = scattered(cube(8), 300, 1, 0.05);
  md::Stage stage = bathed(nve(400), md::Thermostat::langevin, 1, 10);
  stage.max_move = 0.02;
  md::Simulation simulation = start(system, stage);
  EXPECT_GT(simulation.measure().potential_energy, 1e9);
  run(simulation, 1);
  const Configuration moved = simulation.configuration();
  for (std::size_t id = 0; id < system.size(); ++id) {
    const Vec3d move = unwrapped(moved, id) - system.positions[id];
    EXPECT_LE(std::sqrt(dot(move, move)), 0.02 * (1 + 1e-6));
  }
  run(simulation, 399);
  EXPECT_LT(simulation.measure().potential_energy, 0);
}

TEST_P(Protocols, MomentumIsResetAtItsStepsAndNotBefore) {
  Configuration system = melt(3);
  for (Vec3d& velocity : system.velocities) velocity.y += 1;
  md::Stage stage = nve(20);
  stage.zero_momentum_every = 10;
  md::Simulation simulation = start(system, stage);
  run(simulation, 9);
  EXPECT_NEAR(momentum_of(simulation.configuration()).y, 108, 1e-4);
  for (const std::int64_t steps : {1, 3}) {
    run(simulation, steps);
    EXPECT_NEAR(momentum_of(simulation.configuration()).y, 0, 1e-4);
  }
}

TEST_P(Protocols, RegionIsChosenWhenFirstUsedAndItsFrozenAxesStandStill) {
  md::Stage stage = nve(200);
  const Vec3d far{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  stage.groups = {{.name = "floor", .block = {{-1 * far, {HUGE_VAL, HUGE_VAL, 0}}}}};
  md::Simulation simulation = start(melt(4), stage);
  run(simulation, stage.steps);
  const Configuration before = simulation.configuration();
  stage.frozen = {{0, {true, false, true}}};
  simulation.begin_stage(stage);
  run(simulation, stage.steps);

  const Configuration after = simulation.configuration();
  std::int64_t freedom = 0;
  for (std::size_t id = 0; id < before.size(); ++id) {
    const bool member = before.positions[id].z < 0;
    EXPECT_EQ(after.positions[id].x == before.positions[id].x, member);
    EXPECT_NE(after.positions[id].y, before.positions[id].y);
    freedom += member ? 1 : 3;
  }
  EXPECT_EQ(simulation.measure().degrees_of_freedom, freedom);
}

TEST_P(Protocols, FireDoesNotMistakeACoarseQuantumForRest) {
  md::Stage stage = nve(5000);
  stage.tolerance = by_precision(1e-4, 1e-10);
  stage.max_move = 0.1;
  md::Simulation simulation = start(particles_at(cube(8), {{0, 0, 0}, {0.4, 0, 0}}), stage);
  run(simulation, stage.steps);
  ASSERT_TRUE(simulation.converged());
  const Vec3d force = all_pairs(simulation.configuration(), stage.interactions.pairs).forces[0];
  EXPECT_LT(std::abs(force.x), 1.3 * by_precision(1e-4, 1e-10));
  EXPECT_NEAR(simulation.measure().potential_energy, -1, 1e-9);
}

TEST_P(Protocols, ParticlesCanBeGrownFromAlmostNothing) {
  md::Stage stage = nve(20, {lj(0, 0, 1, 1e-3, 1.1e-3)});
  stage.final_interactions = {.pairs = {lj(0, 0, 1, 0.5, 0.55)}};
  md::Simulation simulation = start(melt(3), stage);
  run(simulation, stage.steps);
  EXPECT_EQ(simulation.state().precision, GetParam().precision);
}

TEST_P(Protocols, TetherStopsTheRunBeforeItCouldPullTowardsAnotherImage) {
  md::Stage stage = nve(2000, {});
  stage.interactions.externals = {{md::External::Kind::tether, md::everyone, {0.01, 0, 0}}};
  Configuration system = particles_at(cube(10), {{0, 0, 0}});
  system.velocities = {{0.1, 5, 0}};
  md::Simulation along_a_free_axis = start(system, stage);
  run(along_a_free_axis, stage.steps);
  EXPECT_NEAR(along_a_free_axis.configuration().positions[0].x, std::sin(1.0), 1e-4);

  system.velocities = {{5, 0, 0}};
  md::Simulation simulation = start(system, stage);
  EXPECT_THAT([&] { run(simulation, stage.steps); },
              testing::ThrowsMessage<RunError>(testing::ContainsRegex("Particle 0 .* tether")));
}

TEST_P(Protocols, ParticleInTwoBathsIsRefused) {
  md::Stage stage = nve(1);
  stage.groups = {{.name = "hot", .ids = {{0, 5}}}, {.name = "cold", .ids = {{5, 9}}}};
  stage.group_baths = {{0, nvt(1, 2).bath}, {1, nvt(1, 1).bath}};
  EXPECT_THAT([&] { return start(melt(3), stage); },
              testing::ThrowsMessage<InputError>(testing::ContainsRegex("Particle 5 .*hot.*cold")));
}

TEST_P(Protocols, StageDrawsItsVelocitiesAtExactlyItsTemperature) {
  md::Stage stage = nve(0);
  md::Simulation simulation = start(melt(3), stage);
  stage.start_temperature = 0.3;
  simulation.begin_stage(stage);
  EXPECT_NEAR(simulation.measure().temperature, 0.3, 1e-7);
}

}  // namespace
}  // namespace warpstep::test
