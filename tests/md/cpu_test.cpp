#include <cmath>

#include "md/on_device.hpp"

namespace warpstep::test {
namespace {

/// What only the CPU engine has: narrow sums that threads share, and tables kept in vectors.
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
