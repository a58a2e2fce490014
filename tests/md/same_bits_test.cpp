#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

#include "md/on_device.hpp"

namespace warpstep::test {
namespace {

using md::Shift;

class SameBits : public OnDevice {
 protected:
  static std::uint64_t plain_hash(const Configuration& system, const md::Stage& stage) {
    md::Simulation simulation = start(system, stage);
    run(simulation, stage.steps);
    return md::state_hash(simulation.state());
  }
};
WARPSTEP_ON_EVERY_DEVICE(SameBits);

TEST_P(SameBits, MeltUnderEveryValueOfEveryKnob) { expect_same_bits(melt(5), nve(1100)); }

TEST_P(SameBits, ThermostattedMixtureUnderEveryValueOfEveryKnob) {
  expect_same_bits(with_types(melt(7), 2), nvt(150, 1, kob_andersen(Shift::energy)));
}

TEST_P(SameBits, LargeSystemUnderEveryValueOfEveryKnob) {
  const bool on_gpu = std::holds_alternative<GpuDevice>(GetParam().device);
  expect_same_bits(melt(on_gpu ? 33 : 12), nvt(on_gpu ? 100 : 25, 1));
}

TEST_P(SameBits, LookingChangesNothing) {
  const md::Stage stage = nvt(1100, 1);
  md::Simulation simulation = start(melt(4), stage);
  for (const std::int64_t steps : {0, 1, 1, 7, 500, 514, 1, 1, 75}) {
    run(simulation, steps);
    simulation.measure();
    simulation.configuration();
  }
  EXPECT_EQ(md::state_hash(simulation.state()), plain_hash(melt(4), stage));
}

TEST_P(SameBits, StateHoldsAllThatARestartNeeds) {
  const md::Stage stage = nvt(1100, 1);
  md::Simulation first = start(melt(4), stage);
  run(first, 333);
  md::Simulation second(first.state(), {.type_names = {"0"}}, stage, GetParam().device);
  run(second, stage.steps - 333);
  EXPECT_EQ(md::state_hash(second.state()), plain_hash(melt(4), stage));
}

TEST_P(SameBits, LookingAtANewStageChangesNothing) {
  md::Simulation watched = start(melt(4), nve(0)), unwatched = start(melt(4), nve(0));
  const md::Stage stiffer = nve(0, {lj(0, 0, 100, 1, 2.5)});
  watched.begin_stage(stiffer);
  unwatched.begin_stage(stiffer);
  watched.measure();
  EXPECT_EQ(md::state_hash(watched.state()), md::state_hash(unwatched.state()));
}

TEST_P(SameBits, HashSeesOneBitOfOneParticleAndSwappedIds) {
  md::Simulation simulation = start(melt(3), nve(0));
  const md::State original = simulation.state();
  md::State nudged = original, swapped = original;
  nudged.velocities[50].y = std::nextafter(nudged.velocities[50].y, 9.0);
  md::State::for_each_field(swapped,
                            [](auto /*name*/, auto& field) { std::swap(field[3], field[4]); });
  EXPECT_NE(md::state_hash(nudged), md::state_hash(original));
  EXPECT_NE(md::state_hash(swapped), md::state_hash(original));
}

struct Scenario {
  std::string name;
  Configuration system;
  md::Stage stage;
};

/// The four particles of each cell of the lattice become a chain.
void link_cells(Scenario& scenario) {
  Topology& topology = scenario.system.topology;
  topology.bonds.type_names = topology.angles.type_names = {"0"};
  for (std::uint32_t id = 0; id < scenario.system.size(); ++id) {
    if (id % 4 >= 1) topology.bonds.members.push_back({id - 1, id});
    if (id % 4 >= 2) topology.angles.members.push_back({id - 2, id - 1, id});
  }
  topology.bonds.types.resize(topology.bonds.size());
  topology.angles.types.resize(topology.angles.size());
  scenario.stage.interactions.bonds = {{0, "harmonic", {200, 1}}};
  scenario.stage.interactions.angles = {{0, "harmonic", {5, 1.5}}};
  scenario.stage.exclusions.bonds_apart = {true, true, false};
}

/// Every method and protocol, and most of them in company.
std::vector<Scenario> scenarios() {
  using enum md::Thermostat;
  const md::Stage base = nve(80, {lj(0, 0, 1, 1, 1.8, Shift::force)});
  std::vector<Scenario> all;
  const auto add = [&](const std::string& name, const md::Stage& stage) -> Scenario& {
    return all.emplace_back(Scenario{name, melt(5), stage});
  };
  add("rescaling", bathed(base, rescaling, 1));
  link_cells(add("Langevin chains", bathed(base, langevin, 1)));
  link_cells(add("chains at constant pressure", at_pressure(bathed(base, nose_hoover, 1), 20)));
  add("pistons by axis", at_pressure(bathed(base, rescaling, 1), 0.5, {0, -1, 1}));
  add("sheared pair friction", bathed(base, dpd, 1, 3)).stage.shear_rate = 1;
  add("shear through two flips", bathed(base, isokinetic, 1)).stage.shear_rate = -4;

  md::Stage& active = add("active Brownian", bathed(base, brownian, 1, 40)).stage;
  active.propulsion = {{md::Propulsion::Kind::brownian, 30, 3}};

  md::Stage& ramped = add("ramps", bathed(base, nose_hoover, 1)).stage;
  ramped.final_interactions = {.pairs = {lj(0, 0, 2, 1.05, 2.2, Shift::force)}};
  ramped.ramp_every = 7;
  ramped.box_ramp = {.strain = {-0.1, 0.1, 0, 0.7, 0.1, -0.6}};

  Scenario& swapped =
      add("swaps", bathed(nve(80, {sized(lj(0, 0, 1, 1, 1.4), 0.2)}), nose_hoover, 2));
  swapped.system = with_diameters(swapped.system, 0.7, 1.2);
  swapped.stage.swaps = {.every = 11, .attempts = 50};

  Scenario& minimised = add("FIRE", base);
  minimised.system = scattered(cube(8), 420, 1, 0.3);
  minimised.stage.tolerance = 1e-9;
  minimised.stage.max_move = 0.05;

  md::Stage& grouped = add("groups", bathed(base, rescaling, 1)).stage;
  grouped.groups = {{.name = "cold", .ids = {{0, 99}}}, {.name = "held", .ids = {{80, 199}}}};
  grouped.group_baths = {{0, {nose_hoover, {0.5, 0.2}, 0.1, {}, 0, {false, true, true}}}};
  grouped.frozen = {{1, {false, false, true}}};
  grouped.interactions.externals = {{md::External::Kind::tether, 1, {9, 9, 0}}};
  grouped.zero_momentum_every = 9;
  return all;
}

TEST_P(SameBits, EveryMethodUnderAnyPlansThreadsLooksAndRestarts) {
  for (const auto& [name, system, stage] : scenarios()) {
    SCOPED_TRACE(name);
    md::Simulation plain = start(system, stage);
    run(plain, stage.steps);

    Device device = GetParam().device;
    if (auto* cpu = std::get_if<CpuDevice>(&device)) cpu->threads = 2;
    md::Simulation varied = start(system, stage);
    for (std::uint64_t leg = 0; varied.step() < stage.steps; ++leg) {
      run(varied, std::min<std::int64_t>(leg % 2 == 0 ? 10 : 1, stage.steps - varied.step()),
          drawn_plan(varied.proposal().space, leg));
      if (leg % 3 == 0) varied.measure();
      if (leg % 3 == 1) varied.configuration(true);
      if (leg % 5 != 3) continue;
      varied = {varied.state(), {system.type_names, system.topology}, stage, device};
    }
    EXPECT_EQ(md::state_hash(varied.state()), md::state_hash(plain.state()));
    EXPECT_EQ(varied.measure(), plain.measure());
  }
}

class SameBitsOnTheFastest : public OnDevice {};
WARPSTEP_ON_SETTINGS(SameBitsOnTheFastest, fastest_settings());

TEST_P(SameBitsOnTheFastest, EveryMethodUnderEveryValueOfEveryKnob) {
  for (const auto& [name, system, stage] : scenarios()) {
    SCOPED_TRACE(name);
    expect_same_bits(system, stage);
  }
}

double between(double low, double high) {
  return low + (high - low) * *rc::gen::resize(100, rc::gen::inRange(0, 1000)) / 1000;
}

Box drawn_box() {
  Box box{.lx = between(7, 16), .ly = between(7, 16), .lz = between(7, 12)};
  box.dimensions = between(0, 1) < 0.3 ? 2 : 3;
  if (between(0, 1) < 0.5) {
    box.xy = between(-0.4, 0.4) * box.ly;
    box.xz = between(-0.4, 0.4) * box.lz;
    box.yz = between(-0.4, 0.4) * box.lz;
  }
  for (bool& periodic : box.periodic) periodic = between(0, 1) < 0.8;
  return box;
}

// Batches are kept in flight, as the tuner keeps them, so plans also change behind an overflow.
TEST_P(SameBits, DrawnSystemsUnderPlansThatChangeEveryFewSteps) {
  const auto property = [] {
    const Box box = drawn_box();
    const auto seed = *rc::gen::arbitrary<std::uint64_t>();
    const auto count = static_cast<std::size_t>(std::min(between(0, 0.5) * box.volume(), 350.0));
    const Configuration system =
        with_temperature(with_types(scattered(box, count, seed), 2), between(0, 6), seed);
    const auto pairs = kob_andersen(*rc::gen::element(Shift::none, Shift::energy, Shift::force));
    md::Stage stage = between(0, 1) < 0.5 ? nve(120, pairs) : nvt(120, 1.5, pairs);
    stage.dt = 0.003;

    md::Simulation simulation = start(system, stage);
    const tune::Space space = simulation.proposal().space;
    for (std::uint64_t round = 0; simulation.step() < stage.steps; ++round) {
      std::int64_t left = stage.steps - simulation.step();
      for (std::uint64_t batch = 0; batch < 3; ++batch) {
        const std::int64_t steps = std::min(left, static_cast<std::int64_t>(between(0, 22)) + 1);
        simulation.advance(steps, drawn_plan(space, seed + 3 * round + batch));
        left -= steps;
      }
      while (simulation.collect(true)) continue;
    }
    RC_ASSERT(md::state_hash(simulation.state()) == plain_hash(system, stage));
    expect_all_pairs_now(simulation, stage);
  };
  EXPECT_TRUE(rc::check(property));
}

}  // namespace
}  // namespace warpstep::test
