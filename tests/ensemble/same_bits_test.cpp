// A system's bits depend on itself and its stages, and on nothing else.

#include <algorithm>
#include <random>

#include "ensemble/balance.hpp"
#include "ensemble/on_device.hpp"
#include "support/plans.hpp"
#include "support/thread_ranks.hpp"
#include "warpstep/tune/driver.hpp"

namespace warpstep::ensemble::test {
namespace {

WARPSTEP_ON_EVERY_DEVICE(SameBits);

/// Of many sizes and seen edge-on, some calm, some eccentric, and some so crowded that rules fire.
std::vector<Bodies> motley(int count) {
  std::vector<Bodies> systems;
  for (int seed = 0; seed < count; ++seed) {
    const int planets = seed % 4 == 0 ? 1 + seed / 4 % 9 : 3;
    Bodies bodies = drawn_system(seed, planets, 2e-3, seed % 3 == 0 ? 1.1 : 1.7);
    if (seed % 5 == 0) bodies.velocities[1] = 0.5 * bodies.velocities[1];
    if (seed % 7 == 0) bodies.masses.back() = 0;
    if (seed % 6 == 1) bodies.velocities.back() = 1.9 * bodies.velocities.back();
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      std::swap(bodies.positions[i].y, bodies.positions[i].z);
      std::swap(bodies.velocities[i].y, bodies.velocities[i].z);
      bodies.radii[i] = 0.03;
    }
    systems.push_back(bodies);
  }
  return systems;
}

/// Between them they use every kernel and every feature.
std::vector<Stage> stages() {
  std::vector<Stage> all;
  for (Stage stage : every_method(0.06, 14)) {
    stage.eta = 0.01;
    const bool in_registers = stage.method == Method::wh;
    if (in_registers) {
      stage.corrector = 5;
      all.push_back(stage);
      all.push_back(stage);
      all.back().megno = true;
    }
    stage.stops.collision = Rule{0, Action::merge};
    stage.stops.close_encounter = Rule{0.8};
    stage.stops.ejection = Rule{6, Action::remove};
    stage.extremes = true;
    if (in_registers) {
      all.push_back(stage);
      all.back().stops.crossing = Rule{0, Action::remove};
      all.push_back(stage);
      all.back().megno = true;
    }
    stage.stops.energy_error = Rule{1e-3};
    stage.transits = true;
    stage.rv_times = {0.5, 3, 3.01, 13.99};
    stage.megno = stage.method == Method::radau || (!in_registers && stage.dt.value > 0);
    all.push_back(stage);
  }
  return all;
}

void expect_equal(const Outcome& a, const Outcome& b) {
  EXPECT_EQ(state_hash(a.snapshot), state_hash(b.snapshot));
  EXPECT_TRUE(a.snapshot.energy_errors == b.snapshot.energy_errors);
  EXPECT_TRUE(a.snapshot.megnos == b.snapshot.megnos);
  EXPECT_TRUE(a.snapshot.extremes == b.snapshot.extremes);
  EXPECT_TRUE(a.findings.events == b.findings.events);
  EXPECT_TRUE(a.findings.transits == b.findings.transits);
  EXPECT_TRUE(a.findings.radial_velocities == b.findings.radial_velocities);
  EXPECT_EQ(a.counts.system_steps, b.counts.system_steps);
  EXPECT_EQ(a.counts.disabled, b.counts.disabled);
}

Ensemble with_relativity(Ensemble ensemble) {
  ensemble.light_speed = 300;
  return ensemble;
}

TEST_P(SameBits, UnderEveryPlan) {
  const Ensemble ensemble = with_relativity(ensemble_of(motley(37)));
  for (const Stage& stage : stages()) {
    SCOPED_TRACE(describe_method(stage));
    const Outcome expected = run(ensemble, stage);
    ASSERT_TRUE(!stage.stops.collision || expected.findings.events.size() > 5);
    const tune::Proposal proposal = Simulation(ensemble, stage, GetParam()).proposal();
    for (const tune::Knob& knob : proposal.space.knobs()) {
      for (const tune::Value& value : knob.values) {
        tune::Proposal pinned = proposal;
        pinned.pin({{knob.name, value}});
        SCOPED_TRACE(tune::to_string(pinned.guess));
        Simulation simulation(ensemble, stage, GetParam());
        finish(simulation, pinned.guess);
        expect_equal(outcome_of(simulation), expected);
      }
    }
  }
}

TEST_P(SameBits, HoweverItIsAimedLookedAtBatchedThreadedAndReplanned) {
  const Ensemble ensemble = ensemble_of(motley(37));
  Device device = GetParam();
  if (auto* cpu = std::get_if<CpuDevice>(&device)) cpu->threads = 3;
  std::uint64_t seed = 0;
  for (const Stage& stage : stages()) {
    for (const std::size_t memory : {std::size_t{1} << 30, std::size_t{12000}}) {
      SCOPED_TRACE(describe_method(stage) << ", memory " << memory);
      Simulation simulation(ensemble, stage, device, memory);
      EXPECT_EQ(simulation.batches() > 1, memory == 12000);
      const tune::Space space = simulation.proposal().space;
      for (const double aim : {0.0, 0.03, 0.06, 3.005, 3.005, 7.77, 13.995, 99.0}) {
        simulation.aim_at({aim});
        while (!simulation.arrived()) {
          simulation.advance(500, warpstep::test::drawn_plan(space, ++seed));
          simulation.collect(true);
          if (seed % 3 == 0) simulation.snapshot();
          if (aim == 7.77) break;  // The next aim then comes before this one is reached.
        }
      }
      expect_equal(outcome_of(simulation), run(ensemble, stage));
    }
  }
}

TEST_P(SameBits, WhereverItsStateIsTakenOutAndPutBackIntoOtherBatches) {
  const Ensemble ensemble = ensemble_of(motley(37));
  std::uint64_t seed = 0;
  for (const Stage& stage : stages()) {
    SCOPED_TRACE(describe_method(stage));
    Simulation simulation(ensemble, stage, GetParam(), 12000);
    const tune::Space space = simulation.proposal().space;
    for (const double aim : {0.0, 3.005, 99.0}) {
      for (simulation.aim_at({aim}); !simulation.arrived(); simulation.aim_at({aim})) {
        simulation.advance(2000, warpstep::test::drawn_plan(space, ++seed));
        const bool has_arrived = simulation.arrived();
        if (seed % 4 == 0) simulation.glance();
        simulation = Simulation(simulation.state(), stage, GetParam(), seed % 2 ? 12000 : 1 << 30);
        if (has_arrived) break;
      }
    }
    expect_equal(outcome_of(simulation), run(ensemble, stage));
  }
}

/// Ranks are dealt their findings by a search of these lists.
TEST_P(SameBits, AStateWhoseFindingsAreOutOfOrderIsRefused) {
  const Stage stage = stages().front();
  State state = Simulation(ensemble_of(motley(2)), stage, GetParam()).state();
  state.stage.reset();
  state.findings.radial_velocities.resize(2);
  state.findings.radial_velocities.back().system = 1;
  validate(state);
  std::ranges::reverse(state.findings.radial_velocities);
  EXPECT_THROW(validate(state), InputError);
}

/// The leader has all the systems, and the others get theirs by loans.
TEST_P(SameBits, WhicheverRanksStepIt) {
  const Ensemble ensemble = ensemble_of(motley(37));
  for (const Stage& stage : stages()) {
    SCOPED_TRACE(describe_method(stage));
    warpstep::test::on_ranks(3, [&](parallel::Communicator& ranks) {
      const std::size_t memory = ranks.rank() % 2 == (stage.megno ? 1 : 0) ? 12000 : 1 << 30;
      Simulation simulation(ranks.leads() ? ensemble : Ensemble{}, stage, GetParam(), memory);
      const tune::Space space = Simulation(ensemble, stage, GetParam()).proposal().space;
      const auto running = [&] {
        return ranks.transpose(std::vector<std::int64_t>(3, simulation.running()));
      };
      std::uint64_t turn = 0;
      for (const double aim : {0.03, 3.005, 3.005, 7.77, 99.0}) {
        simulation.aim_at({aim});
        // Loans are made after the first steps towards an aim, or before them.
        if (aim < 9) simulation.advance(1, warpstep::test::drawn_plan(space, ++turn));
        while (std::ranges::max(running()) > 0) {
          const std::vector<Lending> loans = even_out(running());
          make_loans(simulation, ranks, loans);
          EXPECT_FALSE(is_uneven(running()));
          simulation.advance(700, warpstep::test::drawn_plan(space, ++turn));
          recall_loans(simulation, ranks, loans);
          if (turn % 3 == 0) simulation.snapshot();
        }
      }
      Outcome outcome = outcome_of(simulation);
      EXPECT_GT(outcome.counts.system_steps, 0);
      for (std::int64_t* count : {&outcome.counts.system_steps, &outcome.counts.disabled}) {
        *count = ranks.reduce(*count, parallel::Reduction::sum);
      }
      if (ranks.leads()) expect_equal(outcome, run(ensemble, stage));
    });
  }
}

TEST_P(SameBits, WhenItsEndIsMovedOnAndItIsRefilled) {
  const Ensemble ensemble = ensemble_of(motley(37));
  for (Stage stage : stages()) {
    SCOPED_TRACE(describe_method(stage));
    stage.stops.energy_error.reset();  // It is also tested at each end.
    const Outcome expected = run(ensemble, stage);
    Simulation simulation(ensemble_of(motley(5)), stage, GetParam());
    finish(simulation);
    simulation.refill(ensemble);
    stage.duration.value = 0;
    simulation.begin_stage(stage);
    for (const double duration : {0.06, 3.005, 3.005, 6.0, 14.0}) {
      stage.duration.value = duration;
      ASSERT_TRUE(simulation.move_end(stage));
      finish(simulation);
      simulation.snapshot();
    }
    stage.duration.value = 13;
    EXPECT_FALSE(simulation.move_end(stage));
    Outcome outcome = outcome_of(simulation);
    expect_equal(outcome, expected);
  }
}

TEST_P(SameBits, AloneOrAmongOthersInAnyOrder) {
  std::vector<Bodies> systems = motley(37);
  const Ensemble ensemble = ensemble_of(systems);
  std::vector<Bodies> shuffled = systems;
  std::ranges::shuffle(shuffled, std::mt19937_64(1));
  for (const Stage& stage : stages()) {
    SCOPED_TRACE(describe_method(stage));
    const Outcome together = run(ensemble, stage);
    EXPECT_EQ(state_hash(run(ensemble_of(shuffled), stage).snapshot),
              state_hash(together.snapshot));
    for (const std::size_t index : {0, 3, 7, 15, 21, 36}) {
      const Outcome alone = run(systems[index], stage);
      expect_same(alone.system(), together.system(index));
      if (stage.megno) {
        EXPECT_EQ(alone.snapshot.megnos[0], together.snapshot.megnos[index]);
      }
    }
  }
}

TEST_P(SameBits, AmongAMultitudeThatIsTunedAsItRuns) {
  const bool on_card = std::holds_alternative<GpuDevice>(GetParam());
  const std::vector<Bodies> kinds = motley(16);
  std::vector<Bodies> systems;
  for (int copy = 0; copy < (on_card ? 70000 : 150); ++copy) {
    systems.insert(systems.end(), kinds.begin(), kinds.end());
  }
  Stage stage = stages()[3];
  Simulation simulation(ensemble_of(systems), stage, GetParam());
  tune::Tuner tuner(simulation.proposal(), {.expected_work = simulation.expected_work()});
  tune::drive(simulation, tuner, std::int64_t{1} << 60,
              [&](std::int64_t) { return !simulation.arrived(); });

  const Outcome few = run(ensemble_of(kinds), stage);
  const std::uint64_t copies = systems.size() / kinds.size();
  EXPECT_EQ(state_hash(simulation.snapshot()), copies * state_hash(few.snapshot));
  EXPECT_EQ(simulation.take_findings().events.size(), copies * few.findings.events.size());
}

TEST_P(SameBits, WhenTheTunerDrivesItToAThousandAimsInEachStep) {
  const Ensemble ensemble = ensemble_of(motley(2));
  const Stage stage = wh(0.5, 1);
  Simulation simulation(ensemble, stage, GetParam());
  tune::Tuner tuner(simulation.proposal(), {.expected_work = std::int64_t{1} << 40});
  for (int aim = 1; aim <= 2000; ++aim) {
    simulation.aim_at({aim / 2000.0});
    ASSERT_GT(tune::drive(simulation, tuner, std::int64_t{1} << 60,
                          [&](std::int64_t) { return !simulation.arrived(); }),
              0);
  }
  expect_equal(outcome_of(simulation), run(ensemble, stage));
}

TEST_P(SameBits, WhenFindingsOverflowTheirBufferManyTimes) {
  Stage stage = wh(0.3, 300);
  stage.transits = true;
  for (int k = 0; k < 100; ++k) stage.rv_times.push_back(1 + 1e-3 * k);
  const Bodies system = motley(3)[2];
  const Findings alone = run(system, stage).findings;
  Findings many = run(ensemble_of(std::vector(200, system)), stage).findings;
  ASSERT_GT(alone.transits.size(), 70U);
  ASSERT_EQ(many.transits.size(), 200 * alone.transits.size());
  ASSERT_EQ(many.radial_velocities.size(), 200 * stage.rv_times.size());
  for (std::size_t k = 0; k < many.transits.size(); ++k) {
    Transit expected = alone.transits[k % alone.transits.size()];
    expected.system = k / alone.transits.size();
    ASSERT_EQ(many.transits[k], expected);
  }
}

TEST_P(SameBits, ASnapshotOnTheWayIsWhereAShorterStageEnds) {
  const Ensemble ensemble = ensemble_of({drawn_system(1, 3, 1e-3)});
  for (Stage stage : every_method(0.01, -9)) {
    Simulation simulation(ensemble, stage, GetParam());
    tune::Plan plan = simulation.proposal().guess;
    plan["compact_every"] = std::int64_t{16};
    simulation.advance(1, plan);
    const Snapshot on_the_way = simulation.snapshot();
    EXPECT_EQ(on_the_way.ensemble.statuses[0], Status::active);
    stage.until = on_the_way.ensemble.times[0];
    EXPECT_LT(*stage.until, -0.1);
    EXPECT_LT(distance_between(system_in(on_the_way.ensemble, 0), run(ensemble, stage).system()),
              1e-9);
  }
}

TEST_P(SameBits, KindsOfDeviceAgreeToRounding) {
  const Ensemble ensemble = with_relativity(ensemble_of(motley(37)));
  for (Stage stage : stages()) {
    stage.duration.value = 4;
    Simulation simulation(ensemble, stage, CpuDevice{vector_targets().back(), 1});
    finish(simulation);
    const Outcome expected = outcome_of(simulation);
    const Outcome outcome = run(ensemble, stage);
    EXPECT_LT(distance_between(outcome.snapshot.ensemble.bodies, expected.snapshot.ensemble.bodies),
              1e-9)
        << describe_method(stage);
    EXPECT_EQ(outcome.snapshot.reasons, expected.snapshot.reasons);
    EXPECT_EQ(outcome.findings.transits.size(), expected.findings.transits.size());
    for (std::size_t k = 0; k < outcome.snapshot.megnos.size(); ++k) {
      EXPECT_NEAR(outcome.snapshot.megnos[k], expected.snapshot.megnos[k], 1e-7);
    }
  }
}

TEST(EnsemblePlans, EveryCardHasAValidGuessAndEveryValueCanBePinned) {
  for (const std::string& card : tune::built_in_gpus()) {
    for (const Method method : {Method::wh, Method::hermite, Method::radau}) {
      for (const int bodies : {0, 2, 4, 9, 64}) {
        for (const std::int64_t systems : {100, 10'000'000}) {
          const bool everything = bodies > 4;
          const tune::Proposal proposal =
              propose({systems, bodies, bodies, method, everything, everything, everything},
                      tune::built_in_gpu(card));
          EXPECT_TRUE(proposal.space.contains(proposal.guess)) << card << ", " << bodies;
          for (const tune::Knob& knob : proposal.space.knobs()) {
            tune::Proposal pinned = proposal;
            EXPECT_NO_THROW(pinned.pin({{knob.name, knob.values.back()}})) << knob.name;
          }
        }
      }
    }
  }
}

TEST(EnsemblePlans, FewSystemsAreSpreadOverTheCardAndManyFillItsWarps) {
  const auto per_block = [](std::int64_t systems) {
    return std::get<std::int64_t>(
        propose({systems, 4, 4}, tune::built_in_gpu("h100")).guess.at("systems_per_block"));
  };
  EXPECT_EQ(per_block(100), 1);
  EXPECT_GE(per_block(10'000'000), 32);
}

}  // namespace
}  // namespace warpstep::ensemble::test
