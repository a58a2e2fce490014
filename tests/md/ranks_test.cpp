#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "md/curve.hpp"
#include "md/on_device.hpp"
#include "md/ranks/cuts.hpp"
#include "md/ranks/divided_engine.hpp"
#include "md/ranks/host_machine.hpp"
#include "md/scenarios.hpp"
#include "parallel/depot.hpp"
#include "support/thread_ranks.hpp"

namespace warpstep::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class OnRanks : public OnDevice {
 protected:
  /// Calls `use(simulation)` with one that is divided among so many ranks.
  template <class Use>
  static void divided(int count, const Configuration& system, const md::Stage& stage, Use use,
                      int threads = 1) {
    Device device = GetParam().device;
    if (auto* cpu = std::get_if<CpuDevice>(&device)) cpu->threads = threads;
    const auto hire = [&](parallel::Communicator& ranks, parallel::Trade trade) {
      return trade == parallel::Trade::md ? md::ranks::make_servant(device, ranks)
                                          : parallel::make_keeper(ranks);
    };
    with_followers(count, hire, [&](parallel::Communicator& ranks) {
      md::Simulation simulation(system, stage, GetParam().precision, device, nullptr, &ranks);
      use(simulation);
    });
  }

  /// Under plans that change, and with looks in between.
  static void expect_as_alone(int count, const Configuration& system, const md::Stage& stage,
                              int threads = 1) {
    md::Simulation alone = start(system, stage);
    run(alone, stage.steps);
    const auto compare = [&](md::Simulation& shared) {
      for (std::uint64_t leg = 0; shared.step() < alone.step(); ++leg) {
        const std::int64_t steps = leg % 2 == 0 ? stage.steps / 5 + 1 : 1;
        run(shared, std::min(steps, stage.steps - shared.step()),
            drawn_plan(shared.proposal().space, leg));
        if (leg % 3 == 0) shared.measure();
        if (leg % 3 == 1) shared.configuration();
      }
      EXPECT_EQ(shared.measure(), alone.measure());
      const Configuration seen = shared.configuration(true), expected = alone.configuration(true);
      EXPECT_TRUE(seen.positions == expected.positions && seen.images == expected.images &&
                  seen.velocities == expected.velocities && seen.forces == expected.forces &&
                  seen.masses == expected.masses && seen.topology == expected.topology);
      EXPECT_EQ(md::state_hash(shared.state()), md::state_hash(alone.state()));
    };
    divided(count, system, stage, compare, threads);
  }
};
WARPSTEP_ON_SETTINGS(OnRanks, fastest_settings());

class OnRanksOfEveryTarget : public OnRanks {};
WARPSTEP_ON_EVERY_DEVICE(OnRanksOfEveryTarget);

TEST_P(OnRanksOfEveryTarget, MeltWhoseHalosHoldOnlyPartOfIt) {
  expect_as_alone(4, with_types(melt(12), 2), nvt(60, 3, kob_andersen(md::Shift::energy)));
}

TEST_P(OnRanks, EveryMethod) {
  int count = 0;
  for (const auto& [name, system, stage] : scenarios(11)) {
    SCOPED_TRACE(name);
    expect_as_alone(2 + count++ % 3, system, stage);
  }
}

/// Short enough for compute-sanitizer.
TEST_P(OnRanks, KernelsOfAPart) {
  Configuration flying = melt(4);
  for (Vec3d& velocity : flying.velocities) velocity.x += 100;
  expect_as_alone(2, flying, nve(6));
  expect_as_alone(2, with_types(melt(4), 2), nvt(5, 1, kob_andersen(md::Shift::none)));
  Scenario chains = scenarios(4)[2];
  chains.stage.steps = 5;
  expect_as_alone(2, chains.system, chains.stage);
}

TEST_P(OnRanks, ThreadsWithinRanksAndAGaugeOnTheWay) { expect_as_alone(2, melt(6), nve(1100), 2); }

/// A card keeps the pieces in shared memory. The reach stays, and so does the list.
TEST_P(OnRanks, RampThatGivesASplineMorePieces) {
  const auto ripples = [](double wavenumber) {
    return md::PairInteraction{.potential = {},
                               .parameters = {wavenumber},
                               .cutoff = 1.8,
                               .curve = md::make_formula("4/r^12 + cos(k*r)/10", 0.5)};
  };
  md::Stage stage = nve(60, {ripples(1)});
  stage.final_interactions = {.pairs = {ripples(40)}};
  stage.ramp_every = 2;
  expect_as_alone(2, melt(6), stage);
}

TEST_P(OnRanks, HeadingsOutlastAStageWithoutPropulsion) {
  md::Stage active = bathed(nve(5), md::Thermostat::langevin, 1);
  active.propulsion = {{md::Propulsion::Kind::brownian, 30, 3}};
  const auto after_a_rest = [&](md::Simulation& simulation) {
    for (const md::Stage& next : {nve(5), active}) {
      run(simulation, 5);
      simulation.begin_stage(next);
    }
    run(simulation, 5);
    return md::state_hash(simulation.state());
  };
  md::Simulation alone = start(melt(4), active);
  const std::uint64_t expected = after_a_rest(alone);
  divided(2, melt(4), active,
          [&](md::Simulation& shared) { EXPECT_EQ(after_a_rest(shared), expected); });
}

TEST_P(OnRanks, MoreRanksThanParticles) {
  const Configuration few = with_temperature(scattered(cube(12), 3, 1), 20);
  expect_as_alone(8, few, nve(300));
  expect_as_alone(2, particles_at(cube(12), {}), nve(10));
}

TEST_P(OnRanks, SlabThatFliesOutOfTheDomainsThatWereCutForIt) {
  Configuration slab = in_box(melt(5), {.lx = 8.4, .ly = 8.4, .lz = 60});
  for (Vec3d& velocity : slab.velocities) velocity.z += 30;
  expect_as_alone(5, slab, nve(200));
}

/// Chains whose bonds are far longer than any halo, and whose ids are not in order along them.
TEST_P(OnRanks, LinksReachPastTheGhostsOfTheCutoff) {
  Configuration system = with_temperature(scattered(cube(40), 600, 3, 1.2), 30);
  Topology& topology = system.topology;
  topology.bonds.type_names = topology.angles.type_names = topology.dihedrals.type_names = {"a"};
  std::vector<std::uint32_t> order(system.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::uint32_t id) {
    const Vec3d at = system.positions[id];
    return std::tuple(std::floor(at.y / 5), std::floor(at.z / 5), at.x);
  });
  const auto near = [&](std::size_t place) {
    const Vec3d apart = system.positions[order[place]] - system.positions[order[place + 1]];
    return dot(apart, apart) < 144;
  };
  for (std::size_t place = 0; place + 3 < order.size(); ++place) {
    const std::uint32_t* ids = &order[place];
    if (!near(place)) continue;
    topology.bonds.members.push_back({ids[0], ids[1]});
    if (!near(place + 1)) continue;
    topology.angles.members.push_back({ids[0], ids[1], ids[2]});
    if (near(place + 2)) topology.dihedrals.members.push_back({ids[0], ids[1], ids[2], ids[3]});
    if (place % 14 == 0) topology.bonds.members.push_back({ids[1], ids[0]});
  }
  Topology::for_each_kind(topology,
                          [](auto /*name*/, auto& links) { links.types.resize(links.size()); });
  md::Stage stage = bathed(nve(250, {lj(0, 0, 1, 1, 1.2)}), md::Thermostat::langevin, 10);
  stage.dt = 0.002;
  stage.interactions.bonds = {{0, "harmonic", {5, 7}}};
  stage.interactions.angles = {{0, "harmonic", {2, 2}}};
  stage.interactions.dihedrals = {{0, "periodic", {0.01, 1, 1, 0}}};
  stage.exclusions.bonds_apart = {true, true, false};
  expect_as_alone(8, system, stage);
}

TEST_P(OnRanks, BlowUpNamesTheSameParticleAndKeepsTheSameState) {
  md::Stage stage = nve(100);
  stage.dt = 0.08;
  const auto ending = [&](md::Simulation& simulation) {
    try {
      run(simulation, stage.steps);
    } catch (const RunError& error) {
      return std::pair(std::string(error.what()), md::state_hash(simulation.state()));
    }
    return std::pair<std::string, std::uint64_t>();
  };
  md::Simulation alone = start(melt(7), stage);
  const auto expected = ending(alone);
  ASSERT_THAT(expected.first, HasSubstr("article"));
  divided(3, melt(7), stage, [&](md::Simulation& shared) { EXPECT_EQ(ending(shared), expected); });
}

TEST_P(OnRanks, MemoryFallsWithTheRanks) {
  const auto memory_on = [](int count) {
    std::size_t bytes = 0;
    divided(count, melt(30), nve(1, {lj(0, 0, 1, 1, 1.2)}),
            [&](md::Simulation& shared) { bytes = shared.memory(); });
    return static_cast<double>(bytes);
  };
  EXPECT_LT(memory_on(8), 0.42 * memory_on(2));  // A quarter, and more ghosts.
}

TEST(Deal, RowsAreFoundPastFourBillionItems) {
  using md::ranks::HostMachine;
  constexpr std::size_t far = std::size_t{1} << 32;
  const std::array<std::size_t, 3> starts = {0, far, far + 2};
  HostMachine host(1);
  const auto picked = md::ranks::pick_rows<std::size_t>(
      host, starts.data(), HostMachine::upload<std::uint32_t>({1}), std::identity{});
  EXPECT_EQ(HostMachine::download(picked.items), (std::vector{far, far + 1}));
}

md::State state_with(std::vector<Vec3<std::int64_t>> coordinates, const Box& frame) {
  md::State state;
  state.frame = frame;
  state.coordinates = std::move(coordinates);
  return state;
}

TEST(Cuts, TooManyRanksAreRefusedWithTheMostThatFit) {
  const md::State state = state_with({}, {.lx = 5, .ly = 7.6, .lz = 7.4});
  md::ranks::check_room_for(12, state, 2.5);
  EXPECT_THAT([&] { md::ranks::check_room_for(13, state, 2.5); },
              ThrowsMessage<InputError>(HasSubstr("at most 12 ranks")));
}

TEST(Cuts, ARankSeesEverySpotWithinTheHaloOfOneThatItOwns) {
  const auto property = [] {
    const auto any = [] { return *rc::gen::resize(100, rc::gen::arbitrary<std::int64_t>()); };
    std::vector<Vec3<std::int64_t>> places(60);
    for (auto& place : places) place = {any(), any(), any()};
    const int count = *rc::gen::inRange(2, 20);
    const auto cuts = md::ranks::first_cuts(state_with(places, cube(10)), count);
    const auto reach = static_cast<std::uint32_t>(any()) >> *rc::gen::inRange(1, 4);
    const md::ranks::Domains domains{cuts.data(), count, {reach, reach, reach}};
    for (const auto& place : places) {
      const md::ranks::Spot spot = md::ranks::spot_of(place);
      std::vector<int> seers(count);
      domains.for_each_seer(spot, [&](int rank) { ++seers.at(rank); });
      for (int rank = 0; rank < count; ++rank)
        RC_ASSERT(seers[rank] == (domains.sees(rank, spot) ? 1 : 0));
      for (const std::uint32_t x : {-reach, 0U, reach}) {
        RC_ASSERT(seers[domains.owner({spot.x + x, spot.y - x, spot.z + reach})] == 1);
      }
    }
  };
  EXPECT_TRUE(rc::check(property));
}

TEST(Cuts, MoveUntilTheWeightsAreEven) {
  constexpr int count = 3;
  constexpr std::uint32_t each = 1000;
  // Rank r has the r-th third of a line of spots, and the first rank's are four times as dear.
  std::vector<Vec3<std::int64_t>> line;
  for (std::int64_t number = 0; number < count * each; ++number)
    line.push_back({number << 40, 0, 0});
  on_ranks(count, [&](parallel::Communicator& ranks) {
    std::vector<md::ranks::Cut> cuts = md::ranks::first_cuts(state_with(line, cube(10)), count);
    std::vector<md::ranks::Spot> sample;
    for (std::uint32_t number = 0; number < each; ++number) {
      sample.push_back(md::ranks::spot_of(line[ranks.rank() * each + number]));
    }
    md::ranks::balance(cuts, sample, ranks.leads() ? 4 : 1, ranks);
    std::array<int, count> owned{};
    const md::ranks::Domains domains{cuts.data(), count, {}};
    for (const auto& place : line) ++owned.at(domains.owner(md::ranks::spot_of(place)));
    EXPECT_EQ(owned, (std::array{500, 500, 2000}));
  });
}

}  // namespace
}  // namespace warpstep::test
