#include "md/on_device.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace warpstep::test {

void run(md::Simulation& simulation, std::int64_t steps, const tune::Plan& plan) {
  const std::int64_t end = simulation.step() + steps;
  while (simulation.step() < end && !simulation.converged()) {
    simulation.advance(end - simulation.step(), plan);
    const std::optional<tune::Cost> cost = simulation.collect(true);
    ASSERT_TRUE(cost && !cost->failed);
  }
}

void run(md::Simulation& simulation, std::int64_t steps) {
  run(simulation, steps, simulation.proposal().guess);
}

std::vector<Setting> fastest_settings() {
  std::vector<Setting> settings = every_setting();
  settings.erase(settings.begin() + 2, settings.end() - 2);
  return settings;
}

std::vector<Vec3d> OnDevice::step_forces(Configuration system, md::Stage stage,
                                         const tune::Plan& plan) {
  system.velocities.clear();
  stage.bath = {};
  md::Simulation simulation = start(system, stage);
  run(simulation, 1, plan);
  const md::State& state = simulation.state();
  const double force_unit = state.units.mass * state.units.velocity() / (stage.dt / 2);
  std::vector<Vec3d> forces;
  for (std::size_t id = 0; id < state.size(); ++id) {
    forces.push_back(force_unit * state.masses[id] * state.velocities[id]);
  }
  return forces;
}

namespace {

void expect_totals(const md::Observables& found, const Configuration& system,
                   const Reference& expected, double tolerance) {
  const double allowed = tolerance * expected.energy_scale;
  EXPECT_NEAR(found.potential_energy, expected.energy, allowed);
  EXPECT_NEAR(found.virial, expected.virial_trace(), allowed);

  std::array<double, 6> kinetic{};
  for (std::size_t id = 0; id < system.velocities.size(); ++id) {
    const auto [x, y, z] = system.velocities[id];
    const std::array parts = {x * x, y * y, z * z, x * y, x * z, y * z};
    for (std::size_t part = 0; part < 6; ++part) kinetic[part] += system.masses[id] * parts[part];
  }
  const double twice_kinetic = kinetic[0] + kinetic[1] + kinetic[2];
  EXPECT_NEAR(2 * found.kinetic_energy, twice_kinetic, 1e-6 * twice_kinetic);
  for (std::size_t part = 0; part < 6; ++part) {
    EXPECT_NEAR(found.pressure_tensor[part] * found.volume, kinetic[part] + expected.virial[part],
                allowed + tolerance * twice_kinetic);
  }
}

}  // namespace

void OnDevice::expect_all_pairs(const Configuration& system, const md::Stage& stage) {
  const Reference expected = all_pairs(system, stage.interactions.pairs);
  md::Simulation simulation = start(system, stage);
  const md::Observables first = simulation.measure();
  expect_totals(first, system, expected, by_precision(1e-6, 1e-10));
  for (const tune::Plan& plan : plans_by_knob(simulation.proposal())) {
    SCOPED_TRACE(tune::to_string(plan));
    EXPECT_LT(relative_error(step_forces(system, stage, plan), expected.forces),
              by_precision(1e-5, 1e-10));
    simulation.advance(0, plan);
    simulation.collect(true);
    EXPECT_EQ(simulation.measure(), first);
  }
}

void OnDevice::expect_all_pairs_now(md::Simulation& simulation, const md::Stage& stage) {
  const Configuration now = simulation.configuration();
  expect_totals(simulation.measure(), now, all_pairs(now, stage.interactions.pairs), 1e-7);
}

md::Simulation OnDevice::expect_same_bits(const Configuration& system, const md::Stage& stage) {
  md::Simulation simulation = start(system, stage);
  const std::vector<tune::Plan> plans = plans_by_knob(simulation.proposal());
  run(simulation, stage.steps, plans.front());
  const std::uint64_t hash = md::state_hash(simulation.state());
  const md::Observables observed = simulation.measure();
  for (std::size_t index = 1; index < plans.size(); ++index) {
    SCOPED_TRACE(tune::to_string(plans[index]));
    simulation = start(system, stage);
    run(simulation, stage.steps, plans[index]);
    EXPECT_EQ(md::state_hash(simulation.state()), hash);
    EXPECT_EQ(simulation.measure(), observed);
  }
  return simulation;
}

}  // namespace warpstep::test
