// Stop rules, their actions, failures, and which systems a stage runs.

#include <cmath>
#include <limits>

#include "ensemble/on_device.hpp"

namespace warpstep::ensemble::test {
namespace {

WARPSTEP_ON_EVERY_DEVICE(Rules);
WARPSTEP_ON_EVERY_DEVICE(LifeCycle);

double separation(const Bodies& bodies, int i, int j) {
  const Vec3d gap = bodies.positions[i] - bodies.positions[j];
  return std::sqrt(dot(gap, gap));
}

Vec3d momentum_of(const Outcome& outcome) {
  const Bodies bodies = outcome.system();
  Vec3d sum{};
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    if (!outcome.snapshot.gone[i]) sum = sum + bodies.masses[i] * bodies.velocities[i];
  }
  return sum;
}

/// Two planets on one circle in opposite senses, which are in contact for a hundredth of a time
/// unit, a quarter of an orbit from now. A third looks on.
Bodies head_on(double first_mass, double second_mass) {
  return planetary({{first_mass, {1, 0, 0}, 0.004},
                    {second_mass, {1.001, 0, pi, 0, 0, pi}, 0.006},
                    {1e-6, {3, 0.1, 0.1}}});
}
constexpr double contact_time = pi / 2 - 0.004;

/// Its outer planet leaves on a hyperbola.
Bodies with_runaway(double mass) {
  return planetary({{1e-3, {1, 0.1}}, {mass, {3, 1.5, 0.5, 0, 0, 0, Element::q}}});
}

void expect_one_event(const Outcome& outcome, Reason reason, Action action, int body,
                      std::optional<int> other = {}) {
  ASSERT_EQ(outcome.findings.events.size(), 1U);
  const Event& event = outcome.findings.events[0];
  EXPECT_EQ(event, (Event{0, event.time, reason, action, body, other}))
      << to_string(event.reason) << ", " << to_string(event.action) << ", "
      << event.body.value_or(-1) << ", " << event.other.value_or(-1);
  const bool stopped = action == Action::stop;
  EXPECT_EQ(outcome.snapshot.ensemble.statuses[0], stopped ? Status::disabled : Status::inactive);
  EXPECT_EQ(outcome.snapshot.reasons[0], stopped ? reason : Reason::none);
  EXPECT_EQ(outcome.snapshot.gone[body], !stopped);
  if (stopped) {
    EXPECT_EQ(outcome.snapshot.ensemble.times[0], event.time);
  }
}

TEST_P(Rules, ACollisionBetweenTwoStepsIsFoundAtFirstContact) {
  for (Stage stage : every_method(0.1, 3)) {
    SCOPED_TRACE(describe_method(stage));
    stage.stops.collision = Rule{};
    const Outcome outcome = run(head_on(1e-9, 2e-9), stage);
    expect_one_event(outcome, Reason::collision, Action::stop, 1, 2);
    EXPECT_NEAR(outcome.snapshot.ensemble.times[0], contact_time, 3e-4);
    EXPECT_NEAR(separation(outcome.system(), 1, 2), 0.01, 1e-5);
  }
}

TEST_P(Rules, ANearMissAndAContactAfterTheEndAreNoCollisions) {
  Bodies thin = head_on(1e-9, 2e-9);
  thin.radii = {0, 0.0004, 0.0005, 0};
  for (Stage stage : every_method(0.1, 3)) {
    stage.stops.collision = Rule{};
    EXPECT_TRUE(run(thin, stage).findings.events.empty()) << describe_method(stage);
    stage.duration.value = contact_time - 0.002;
    EXPECT_TRUE(run(head_on(1e-9, 2e-9), stage).findings.events.empty()) << describe_method(stage);
  }
}

TEST_P(Rules, AGrazeOfTheStarInsideOneLongStepIsFound) {
  // By Kepler's equation, the distance is 1.1e-3 at an eccentric anomaly of -acos(0.9989 / e).
  const double e = 0.999;
  const double anomaly = std::acos(0.9989 / e);
  for (Stage stage : {wh(0.3, 30), wh(20, 30)}) {
    stage.stops.collision = Rule{};
    const Outcome hit = run(planetary({{1e-12, {1, e, 0, 0, 0, -2}}}, 1.1e-3), stage);
    expect_one_event(hit, Reason::collision, Action::stop, 1, 0);
    EXPECT_NEAR(hit.snapshot.ensemble.times[0], 2 - (anomaly - e * std::sin(anomaly)), 1e-10);
    EXPECT_TRUE(
        run(planetary({{1e-12, {1, e, 0, 0, 0, -2}}}, 0.9e-3), stage).findings.events.empty());
  }
}

TEST_P(Rules, AMergerKeepsMassMomentumAndVolumeAndTheSystemGoesOn) {
  const Bodies start = head_on(1e-7, 9e-7);
  const Bodies accurate = [&] {
    Stage stage = radau(3);
    stage.stops.collision = Rule{0, Action::merge};
    return run(start, stage).system();
  }();
  for (Stage stage : every_method(0.005, 3)) {
    SCOPED_TRACE(describe_method(stage));
    stage.stops.collision = Rule{0, Action::merge};
    const Outcome outcome = run(start, stage);
    expect_one_event(outcome, Reason::collision, Action::merge, 1, 2);
    EXPECT_DOUBLE_EQ(outcome.system().masses[2], 1e-6);
    EXPECT_DOUBLE_EQ(outcome.system().radii[2], std::cbrt(64e-9 + 216e-9));
    const Vec3d momentum = momentum_of(outcome);
    EXPECT_LT(std::sqrt(dot(momentum, momentum)), 1e-19);
    EXPECT_LT(outcome.snapshot.energy_errors[0], 2e-5);
    EXPECT_LT(distance_between(outcome.system(), accurate), 1e-5);
    EXPECT_EQ(outcome.snapshot.ensemble.times[0], 3);
  }
}

TEST_P(Rules, AnEncounterIsFoundAtSoManyMutualHillRadii) {
  const Bodies start = planetary({{2e-5, {1, 0}}, {1e-5, {1.04, 0, 0, 0, 0, 0.5}}});
  for (Stage stage : every_method(0.05, 20)) {
    SCOPED_TRACE(describe_method(stage));
    stage.stops.close_encounter = Rule{3};
    const Outcome outcome = run(start, stage);
    expect_one_event(outcome, Reason::close_encounter, Action::stop, 2, 1);
    const Bodies end = outcome.system();
    const double hill = std::cbrt(1e-5) * (separation(end, 0, 1) + separation(end, 0, 2)) / 2;
    EXPECT_NEAR(separation(end, 1, 2) / hill, 3, 1e-4);
    stage.stops.close_encounter = Rule{3, Action::remove};
    expect_one_event(run(start, stage), Reason::close_encounter, Action::remove, 2, 1);
  }
}

TEST_P(Rules, AnEjectedBodyStopsItsSystemOrLeavesItWithTheRecoil) {
  for (Stage stage : every_method(0.05, 60)) {
    SCOPED_TRACE(describe_method(stage));
    stage.stops.ejection = Rule{20};
    const Outcome stopped = run(with_runaway(1e-3), stage);
    expect_one_event(stopped, Reason::ejection, Action::stop, 2);
    const Vec3d place = stopped.system().positions[2];
    EXPECT_NEAR(std::sqrt(dot(place, place)), 20, 1e-6);

    stage.stops.ejection = Rule{20, Action::remove};
    const Outcome removed = run(with_runaway(1e-3), stage);
    expect_one_event(removed, Reason::ejection, Action::remove, 2);
    EXPECT_EQ(removed.system().positions[2], place);
    const Vec3d total = momentum_of(removed) + 1e-3 * removed.system().velocities[2];
    EXPECT_LT(std::sqrt(dot(total, total)), 1e-15);
    EXPECT_LT(removed.snapshot.energy_errors[0], 1e-5);
  }
}

TEST_P(Rules, RadauTellsAnApocentreFromALimitToOnePartInTenMillion) {
  const Bodies start = planetary({{1e-12, {1, 0.9, 0, 0, 0, 1}}});
  Stage stage = radau(100);
  stage.stops.ejection = Rule{1.9 + 1e-7};
  EXPECT_TRUE(run(start, stage).findings.events.empty());
  stage.stops.ejection = Rule{1.9 - 1e-7};
  EXPECT_NEAR(run(start, stage).snapshot.ensemble.times[0], pi - 1, 2e-3);
}

TEST_P(Rules, AStageMayBeEndlessIfARuleWillEndIt) {
  Stage stage = hermite(0, 1e15);
  stage.stops.ejection = Rule{500};
  expect_one_event(run(with_runaway(1e-3), stage), Reason::ejection, Action::stop, 2);
}

TEST_P(Rules, OrbitsThatCrossStopAtOnceOrWhenTheyBeginTo) {
  const Bodies crossed = planetary({{1e-5, {1, 0.3}}, {1e-6, {1.5, 0.2, 0, 0, 0, 3}}});
  const Bodies nearly = planetary({{1e-3, {1, 0.1}}, {1e-4, {1.25, 0.1, 0, 0, 3, 0}}});
  for (Stage stage : every_method(0.02, 200)) {
    SCOPED_TRACE(describe_method(stage));
    stage.stops.crossing = Rule{};
    const Outcome at_once = run(crossed, stage);
    expect_one_event(at_once, Reason::crossing, Action::stop, 2, 1);
    EXPECT_EQ(at_once.snapshot.ensemble.times[0], 0);

    const Outcome later = run(nearly, stage);
    expect_one_event(later, Reason::crossing, Action::stop, 2, 1);
    const Bodies end = later.system();
    const std::vector<Orbit> orbits =
        orbits_of(Convention::heliocentric, 1, end.masses, end.positions, end.velocities);
    EXPECT_GT(later.snapshot.ensemble.times[0], 0);
    EXPECT_NEAR(orbits[0].a * (1 + orbits[0].e), orbits[1].q, 0.01);
  }
}

TEST_P(Rules, AnEnergyErrorStopsItsSystemAlone) {
  for (Stage stage : {wh(0.2, 100), hermite(0.1, 100)}) {
    stage.stops.energy_error = Rule{1e-4};
    Bodies rough = planetary({{1e-2, {1, 0.8, 0, 0, 0, 2}}, {1e-2, {2.5, 0.1}}});
    for (Vec3d& velocity : rough.velocities) velocity.z += 1e3;  // This must not hide the error.
    const Outcome outcome = run(ensemble_of({drawn_system(1, 2), rough}), stage);
    EXPECT_EQ(outcome.snapshot.reasons, (std::vector{Reason::none, Reason::energy_error}));
    EXPECT_GT(outcome.snapshot.energy_errors[1], 1e-4);
    EXPECT_LT(outcome.snapshot.ensemble.times[1], 100);
    ASSERT_EQ(outcome.findings.events.size(), 1U);
    EXPECT_FALSE(outcome.findings.events[0].body);
  }
}

TEST_P(Rules, MasslessBodiesAreRemovedAndTheOthersKeepTheirBits) {
  Bodies massive = drawn_system(2, 2, 1e-3);
  massive.radii[0] = 0.05;
  Bodies mixed;
  for (std::size_t i = 0; i < massive.size(); ++i) {
    add_body(mixed, massive.masses[i], massive.positions[i], massive.velocities[i],
             massive.radii[i]);
    const std::array<Vec3d, 3> velocities{{{0, 0.02, 0}, {0, 2, 0}, {0, 0.45, 0}}};
    add_body(mixed, 0, {3.0 + static_cast<double>(i), 0, 0.1}, velocities[i]);
  }
  for (Stage stage : {wh(0.01, 20), hermite(0.005, 20)}) {
    SCOPED_TRACE(describe_method(stage));
    stage.stops.collision = Rule{};
    stage.stops.ejection = Rule{10};
    const Outcome outcome = run(mixed, stage);
    EXPECT_EQ(outcome.snapshot.gone, (std::vector{false, true, false, true, false, false}));
    EXPECT_EQ(outcome.snapshot.ensemble.statuses[0], Status::inactive);
    ASSERT_EQ(outcome.findings.events.size(), 2U);
    EXPECT_EQ(outcome.findings.events[0].reason, Reason::ejection);
    EXPECT_EQ(outcome.findings.events[1].other, 0);
    const Bodies expected = run(massive, stage).system();
    for (std::size_t i = 0; i < massive.size(); ++i) {
      EXPECT_EQ(outcome.system().positions[2 * i], expected.positions[i]);
    }
  }
}

TEST_P(Rules, AFallIntoAPointMassRemovesATracerAndStopsAnythingElse) {
  for (const Stage& stage : {hermite(0, 5), radau(5)}) {
    for (const double mass : {0.0, 1e-3}) {
      SCOPED_TRACE(describe_method(stage) << ", mass " << mass);
      Bodies bodies;
      add_body(bodies, 1, {}, {});
      add_body(bodies, mass, {1, 0, 0}, {});
      add_body(bodies, 0, {0, 9, 0}, {0.3, 0, 0});
      const Outcome outcome = run(bodies, stage);
      expect_one_event(outcome, Reason::blow_up, mass == 0 ? Action::remove : Action::stop, 1, 0);
      EXPECT_NEAR(outcome.findings.events.at(0).time, pi / std::sqrt(8 * (1 + mass)), 1e-6);
    }
  }
}

TEST_P(Rules, ABinaryTooHardToFollowIsNamedAndNothingHangs) {
  Bodies bodies = planetary({{1, {1e-9, 0.1}}, {1e-3, {1, 0}}});
  expect_one_event(run(bodies, hermite(0, 100)), Reason::blow_up, Action::stop, 1, 0);
}

TEST_P(Rules, ATracerTooHardToFollowGoesAndItsSystemDoesNot) {
  const Bodies bodies = planetary({{0, {1e-9, 0.1}}, {1e-3, {1, 0}}});
  expect_one_event(run(bodies, hermite(0, 100)), Reason::blow_up, Action::remove, 1, 0);
}

TEST_P(Rules, AStarThatLosesItsLastPlanetCoastsToTheEnd) {
  const Bodies bodies = planetary({{1e-3, {3, 1.5, 0.5, 0, 0, 0, Element::q}}});
  for (Stage stage : every_method(0.05, 1e7)) {
    stage.stops.ejection = Rule{20, Action::remove};
    stage.megno = stage.dt.value > 0;
    stage.transits = true;
    const Outcome outcome = run(bodies, stage);
    expect_one_event(outcome, Reason::ejection, Action::remove, 1);
    const Bodies end = outcome.system();
    const Vec3d then = -1e-3 * end.positions[1];
    const Vec3d miss =
        then + (1e7 - outcome.findings.events.at(0).time) * end.velocities[0] - end.positions[0];
    EXPECT_LT(std::sqrt(dot(miss, miss)), 1e-10) << describe_method(stage);
    EXPECT_LT(outcome.counts.system_steps, 1000);
  }
}

TEST_P(Rules, BodiesAtOnePointAreNamedOrMerged) {
  Bodies bodies = drawn_system(3, 3);
  bodies.positions[3] = bodies.positions[1];
  bodies.masses[3] = bodies.masses[1];
  for (Stage stage : every_method(0.05, 1)) {
    expect_one_event(run(bodies, stage), Reason::blow_up, Action::stop, 3, 1);
    stage.stops.collision = Rule{0, Action::merge};
    const Outcome merged = run(bodies, stage);
    expect_one_event(merged, Reason::collision, Action::merge, 3, 1);
    EXPECT_LT(merged.snapshot.energy_errors[0], 1e-3);
  }
}

TEST_P(Rules, ATracerWithNoJacobiOrbitIsRemovedAndHarmsNoOther) {
  const Bodies binary = planetary({{1, {1, 0}}});
  Stage stage = wh(0.01, 1);
  stage.corrector = 3;
  for (const double miss : {0.0, 1e-17}) {
    Bodies bodies = binary;
    add_body(bodies, 0, {0, 0, miss}, {0, 0, 3});
    const Outcome outcome = run(bodies, stage);
    expect_one_event(outcome, Reason::blow_up, Action::remove, 2);
    EXPECT_EQ(distance_between(run(binary, stage).system(), outcome.system()), 0);
  }
}

TEST_P(Rules, ASystemThatOverflowsStopsFiniteAndChangesNoOthersBits) {
  const Bodies calm = drawn_system(4, 2);
  Bodies wild = calm;
  wild.masses[0] = 1e305;
  wild.positions[1] = wild.positions[0] + Vec3d{1e-6, 0, 0};
  for (const Stage& stage : {wh(0.05, 50), hermite(0.05, 50)}) {
    SCOPED_TRACE(describe_method(stage));
    const Outcome outcome = run(ensemble_of({calm, wild, calm}), stage);
    EXPECT_EQ(outcome.snapshot.reasons[1], Reason::blow_up);
    EXPECT_TRUE(std::isfinite(outcome.system(1).positions[2].x));
    expect_same(outcome.system(2), run(calm, stage).system());
  }
}

TEST_P(LifeCycle, LaterStagesRunTheInactiveAndOnlyTheStoppedThatTheyName) {
  Ensemble ensemble = ensemble_of(
      {drawn_system(1, 2), head_on(1e-9, 2e-9), with_runaway(1e-3), drawn_system(2, 2)});
  ensemble.statuses = {Status::active, Status::inactive, Status::active, Status::disabled};
  Stage first = wh(0.05, 50);
  first.stops.collision = Rule{};
  first.stops.ejection = Rule{20};
  Simulation simulation(ensemble, first, GetParam());
  EXPECT_EQ(simulation.counts().active, 3);
  simulation.aim_at({2});
  finish(simulation);
  EXPECT_EQ(simulation.counts().active, 2);
  simulation.aim_at_end();
  finish(simulation);
  EXPECT_EQ(simulation.counts().active, 0);
  EXPECT_EQ(simulation.counts().inactive, 1);
  EXPECT_EQ(simulation.counts().disabled, 3);
  std::vector<double> times = simulation.snapshot().ensemble.times;

  simulation.begin_stage(wh(0.05, 5));
  finish(simulation);
  times[0] = 55;
  EXPECT_EQ(simulation.snapshot().ensemble.times, times);

  Stage rescue = radau(0);
  rescue.until = 4;
  rescue.run_inactive = false;
  rescue.take_up = {Reason::collision, Reason::none};
  simulation.begin_stage(rescue);
  EXPECT_EQ(simulation.counts().active, 1);
  finish(simulation);
  times[1] = 4;
  const Snapshot& end = simulation.snapshot();
  EXPECT_EQ(end.ensemble.times, times);
  EXPECT_EQ(end.ensemble.statuses,
            (std::vector{Status::inactive, Status::inactive, Status::disabled, Status::disabled}));
  EXPECT_EQ(end.reasons, (std::vector{Reason::none, Reason::none, Reason::ejection, Reason::none}));
  expect_same(system_in(end.ensemble, 3), drawn_system(2, 2));
  EXPECT_LT(
      distance_between(system_in(end.ensemble, 1), run(head_on(1e-9, 2e-9), radau(4)).system()),
      1e-6);
  EXPECT_EQ(simulation.take_findings().events.size(), 2U);
}

TEST_P(LifeCycle, ASystemThatALaterStageCannotTakeStopsAlone) {
  const Bodies hard = planetary({{1, {1e-9, 0.1}}, {1e-3, {1, 0}}});
  Simulation simulation(ensemble_of({hard, drawn_system(1, 2)}), hermite(0, 100), GetParam());
  finish(simulation);
  Stage stage = wh(0.05, 100);
  stage.dt.in_periods = true;
  stage.take_up = {Reason::blow_up};
  simulation.begin_stage(stage);
  finish(simulation);
  EXPECT_EQ(simulation.snapshot().reasons, (std::vector{Reason::blow_up, Reason::none}));
  EXPECT_EQ(simulation.snapshot().ensemble.times[1], 200);
}

TEST_P(LifeCycle, AStoppedSystemCostsNoMoreSteps) {
  Stage stage = wh(0.1, 100);
  stage.stops.collision = Rule{};
  const Outcome outcome = run(ensemble_of({head_on(1e-9, 2e-9), drawn_system(1, 3)}), stage);
  EXPECT_EQ(outcome.counts.system_steps, 16 + 1000);
}

TEST_P(LifeCycle, NoSystemsAndNoTimeEndAtOnceWithTheInputsBits) {
  EXPECT_EQ(run(Ensemble{}, wh(0.1, 1)).counts.systems, 0);
  const Bodies start = drawn_system(1, 3);
  for (const Stage& stage : every_method(0.1, 0)) {
    Simulation simulation(ensemble_of({start}), stage, GetParam());
    EXPECT_TRUE(simulation.arrived());
    expect_same(outcome_of(simulation).system(), start);
    EXPECT_EQ(simulation.counts().inactive, 1);
  }
}

std::optional<std::size_t> refused_system(const Ensemble& ensemble, const Stage& stage) {
  try {
    const Simulation simulation(ensemble, stage, CpuDevice{vector_targets()[0], 1});
  } catch (const BadSystem& error) {
    return error.system;
  }
  return std::nullopt;
}

TEST(EnsembleInput, ASystemThatCannotBeRunIsRefusedByNumber) {
  const auto second_is = [](const Bodies& bodies) {
    return ensemble_of({drawn_system(1, 2), bodies});
  };
  Bodies bodies = drawn_system(2, 2);
  bodies.masses[2] = 2;
  EXPECT_EQ(refused_system(second_is(bodies), wh(0.1, 1)), 1U);
  EXPECT_FALSE(refused_system(second_is(bodies), radau(1)));
  bodies.masses = {0, 0, 0};
  EXPECT_EQ(refused_system(second_is(bodies), wh(0.1, 1)), 1U);
  Stage in_periods = radau(1);
  in_periods.duration.in_periods = true;
  EXPECT_EQ(refused_system(second_is(bodies), in_periods), 1U);
  bodies.masses[1] = -1;
  EXPECT_EQ(refused_system(second_is(bodies), radau(1)), 1U);
  bodies = drawn_system(2, 2);
  bodies.velocities[1].y = std::numeric_limits<double>::quiet_NaN();
  EXPECT_EQ(refused_system(second_is(bodies), radau(1)), 1U);
  EXPECT_EQ(refused_system(second_is(drawn_system(2, 64, 1e-6, 1.1)), radau(1)), 1U);
  EXPECT_EQ(refused_system(second_is(drawn_system(2, 2)), wh(1e-20, 1)), 0U);
}

TEST(EnsembleInput, AStageThatMakesNoSenseIsRefused) {
  EXPECT_THROW(validate(wh(0, 1)), InputError);
  EXPECT_THROW(validate(wh(-0.1, -1)), InputError);
  Stage stage = wh(0.1, 1);
  stage.corrector = 4;
  EXPECT_THROW(validate(stage), InputError);
  stage = hermite(0, 1);
  stage.megno = true;
  EXPECT_THROW(validate(stage), InputError);
  stage = radau(1);
  stage.stops.ejection = Rule{10, Action::merge};
  EXPECT_THROW(validate(stage), InputError);
}

}  // namespace
}  // namespace warpstep::ensemble::test
