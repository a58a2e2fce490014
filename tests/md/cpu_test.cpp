#include <cmath>

#include "md/noise.hpp"
#include "md/on_device.hpp"

namespace warpstep::test {
namespace {

/// What only the CPU engine has: narrow sums that threads share, tables kept in vectors, and its
/// own random numbers.
class Cpu : public OnDevice {
 protected:
  static md::Simulation start_on(int threads, const Configuration& system, const md::Stage& stage) {
    const auto& cpu = std::get<CpuDevice>(GetParam().device);
    return {system, stage, GetParam().precision, CpuDevice{cpu.target, threads}};
  }
};
WARPSTEP_ON_SETTINGS(Cpu, cpu_settings());

TEST_P(Cpu, AnyThreadCountGivesTheSameBits) {
  const Configuration system = with_types(melt(9), 2);
  const md::Stage stage = nvt(60, 1, kob_andersen(md::Shift::none));
  const auto hash_on = [&](int threads) {
    md::Simulation simulation = start_on(threads, system, stage);
    run(simulation, stage.steps);
    return md::state_hash(simulation.state());
  };
  const std::uint64_t expected = hash_on(1);
  for (const int threads : {2, 3, 7}) EXPECT_EQ(hash_on(threads), expected) << threads;
}

/// A lattice at rest, which sets a fine quantum, with every fifth particle pushed towards its
/// neighbours: the terms run from typical to millions of times that.
Configuration dented_lattice() {
  Configuration system = melt(7);
  system.velocities.clear();
  for (std::size_t id = 0; id < system.size(); id += 5) {
    const auto phase = static_cast<double>(id);
    system.positions[id] = system.positions[id] + 0.36 * Vec3d{std::sin(phase), std::sin(2 * phase),
                                                               std::sin(3 * phase + 1)};
  }
  return system;
}

md::Stage gentle_stage() {
  md::Stage stage = nve(3);
  stage.dt = 1e-6;
  return stage;
}

// Threads and skins change which tiles overflow, and so which terms take the wide path.
TEST_P(Cpu, SumsThatOverflowGiveTheSameBitsOnAnyThreadsAndSkins) {
  const Configuration system = dented_lattice();
  const md::Stage stage = gentle_stage();
  md::Simulation plain = start_on(1, system, stage);
  run(plain, stage.steps);
  for (const auto& [threads, skin] : {std::pair{1, 0.9}, {2, 0.0}, {3, 0.3}, {7, 0.6}}) {
    md::Simulation other = start_on(threads, system, stage);
    run(other, stage.steps, {{"skin", skin}});
    EXPECT_EQ(md::state_hash(other.state()), md::state_hash(plain.state())) << threads;
    EXPECT_EQ(other.measure(), plain.measure()) << threads;
  }
}

TEST_P(Cpu, SumsThatOverflowEqualAllPairs) { expect_all_pairs(dented_lattice(), gentle_stage()); }

// A piston's first push is the step's own virial, which the log computes apart and in double.
TEST_P(Cpu, VirialThatOverflowsEqualsTheLogsOnAnyThreads) {
  for (const md::PairInteraction& pair : {lj(0, 0, 1, 1, 2.5), sized(lj(0, 0, 1, 1, 2.5))}) {
    const Configuration system = with_diameters(dented_lattice(), 0.99, 1);
    md::Stage stage =
        at_pressure(bathed(nve(1, {pair}), md::Thermostat::nose_hoover, 1), 0, {0, 1, 2});
    stage.dt = 1e-9;
    md::Simulation one = start_on(1, system, stage), three = start_on(3, system, stage);
    const md::Observables seen = one.measure();
    run(one, 1);
    run(three, 1, {{"skin", 0.0}});
    EXPECT_EQ(md::state_hash(three.state()), md::state_hash(one.state()));

    const Vec3d rate = one.state().control.piston.strain_rate;
    const auto push = [&](int axis) { return seen.pressure_tensor[axis] * seen.volume + 1; };
    for (const int axis : {1, 2}) {
      EXPECT_NEAR(rate[axis] / rate.x, push(axis) / push(0), by_precision(1e-5, 1e-7));
    }
  }
}

TEST_P(Cpu, NoiseIsThatOfTheScalarFormula) {
  const md::Stage stage = bathed(nve(2, {}), md::Thermostat::brownian, 1);
  md::Simulation simulation = start(melt(4), stage);
  run(simulation, 2);
  const md::State& state = simulation.state();
  const RandomStream stream(stage.seed, Purpose::particle_noise);
  for (std::uint32_t id = 0; id < state.size(); ++id) {
    const Vec3d error =
        state.units.velocity() * state.velocities[id] - md::normal_vector<double>(stream, 1, id);
    EXPECT_LT(std::sqrt(dot(error, error)), by_precision(1e-4, 1e-12)) << id;
  }
}

TEST_P(Cpu, PairFrictionIsThatOfGrootAndWarren) {
  const Configuration system = with_temperature(with_types(scattered(cube(7), 200, 1), 2), 1);
  md::Stage stage = bathed(nve(1, {}), md::Thermostat::dpd, 0.7);
  stage.bath.gamma = {1, 3};
  md::Simulation simulation = start(system, stage);
  run(simulation, 1);
  const md::State& state = simulation.state();

  const RandomStream stream(stage.seed, Purpose::pair_noise);
  for (std::uint32_t id = 0; id < system.size(); ++id) {
    Vec3d force{};
    for (std::uint32_t other = 0; other < system.size(); ++other) {
      Vec3d apart = system.positions[id] - system.positions[other];
      for (int axis = 0; axis < 3; ++axis) apart[axis] = std::remainder(apart[axis], 7);
      const double r = std::sqrt(dot(apart, apart)), weight = 1 - r / stage.bath.cutoff;
      if (other == id || weight <= 0) continue;
      const double gamma =
          (stage.bath.gamma[system.types[id]] + stage.bath.gamma[system.types[other]]) / 2;
      const auto word =
          static_cast<std::int32_t>(stream.bits(0, std::min(id, other), std::max(id, other))[0]);
      const double parting = dot(apart, system.velocities[id] - system.velocities[other]) / r;
      const double random = std::sqrt(2 * gamma * 0.7 / stage.dt) * std::sqrt(3) * word * 0x1p-31;
      force = force + weight * (random - gamma * weight * parting) / r * apart;
    }
    const Vec3d error = state.units.velocity() * state.velocities[id] - system.velocities[id] -
                        stage.dt / 2 * force;
    EXPECT_LT(std::sqrt(dot(error, error)), by_precision(1e-5, 1e-10)) << id;
  }
}

// A step takes the bonds of chains in vectors, and a look one at a time.
TEST_P(Cpu, BondsOfChainsGiveTheSameForcesInAStepAsInALook) {
  Configuration system = melt(3);
  Links<2>& bonds = system.topology.bonds;
  bonds.type_names = {"stacked", "single", "idle"};
  for (std::uint32_t id = 1; id < system.size(); ++id) {
    if (id % 4 == 0) continue;
    bonds.members.push_back({id - 1, id});
    bonds.types.push_back(id % 7 % 3);
  }
  md::Stage stage = nve(1);
  stage.interactions.bonds = {
      {0, "fene", {30, 1.5}}, {0, "harmonic", {50, 1}}, {1, "fene_wca", {30, 1.5, 1, 1.2}}};
  md::Simulation looked = start(system, stage);
  EXPECT_LT(relative_error(step_forces(system, stage, looked.proposal().guess),
                           looked.configuration(true).forces),
            by_precision(1e-6, 1e-14));
}

// Most particles do not meet their own kind, and reach the rare ones further than those each other.
TEST_P(Cpu, RangesThatDoNotAddUpEqualAllPairs) {
  Configuration system = with_types(scattered(cube(12), 900, 1), 2);
  for (std::size_t id = 0; id < system.size(); ++id) system.types[id] = id % 50 == 0 ? 1 : 0;
  expect_all_pairs(system, nve(0, {lj(0, 1, 1, 1, 4.5), lj(1, 1, 1, 1, 1.5)}));
}

TEST_P(Cpu, TablesOnEitherSideOfAVectorsSizeEqualAllPairs) {
  for (const std::size_t types : {3, 4, 5}) {
    std::vector<md::PairInteraction> pairs;
    for (std::size_t first = 0; first < types; ++first) {
      for (std::size_t second = first; second < types; ++second) {
        const auto unique = static_cast<double>(pairs.size());
        pairs.push_back(lj(first, second, 1 + unique / 10, 1 - unique / 100, 2.5 - unique / 15));
      }
    }
    expect_all_pairs(with_types(scattered(cube(8), 250, types), types), nve(0, pairs));
  }
}

}  // namespace
}  // namespace warpstep::test
