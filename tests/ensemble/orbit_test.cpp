// The integrators and the observers, against formulas and a plain reference.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "ensemble/coefficients.hpp"
#include "ensemble/on_device.hpp"

namespace warpstep::ensemble::test {
namespace {

WARPSTEP_ON_EVERY_DEVICE(Orbits);
WARPSTEP_ON_EVERY_DEVICE(Observers);

Orbit orbit_in(const Bodies& bodies, std::size_t planet = 1) {
  return orbit_of({bodies.positions[planet] - bodies.positions[0],
                   bodies.velocities[planet] - bodies.velocities[0]},
                  bodies.masses[0] + bodies.masses[planet]);
}

/// A massless planet with its pericentre at 1, so long after it was there.
Bodies conic(double e, double inc, double time) {
  const double rate = e == 1 ? std::sqrt(0.5) : std::pow(std::abs(1 - e), 1.5);
  return planetary({{0, {1, e, inc, 0.3, 0.7, rate * time, Element::q}}});
}

TEST(Coefficients, RadauNodesAreEverhartsAndIntegrateDegreeFourteenExactly) {
  const RadauTables tables = make_radau_tables();
  EXPECT_NEAR(tables.nodes.front(), 0.05626256053692215, 1e-16);
  EXPECT_NEAR(tables.nodes.back(), 0.97752061356128750, 2e-16);
  RadauTables::Row series{};
  double integral = 0;
  for (int k = 0; k < RadauTables::order; ++k) {
    double rest = std::pow(tables.nodes[k], 14);
    for (int j = 0; j < k; ++j) rest -= tables.value[k][j] * series[j];
    series[k] = rest * tables.value[k][k];
    integral += tables.end_velocity[k] * series[k];
  }
  EXPECT_NEAR(integral, 1.0 / 15, 1e-16);
}

TEST_P(Orbits, EveryMethodFollowsTheReferenceBothWaysToExactlyTheEnd) {
  const Bodies start = drawn_system(1, 4, 1e-3);
  for (const double duration : {7.0123, -7.0123}) {
    const Bodies expected = reference_motion(start, duration, 6000);
    for (const Stage& stage : every_method(0.005, duration)) {
      SCOPED_TRACE(describe_method(stage));
      const Outcome outcome = run(start, stage);
      EXPECT_LT(distance_between(outcome.system(), expected),
                stage.method == Method::radau ? 2e-12 : 3e-7);
      EXPECT_EQ(outcome.snapshot.ensemble.times[0], duration);
      EXPECT_EQ(outcome.snapshot.ensemble.statuses[0], Status::inactive);
      if (stage.dt.value > 0) {
        EXPECT_EQ(outcome.counts.system_steps, 1403);
      }
    }
  }
}

TEST_P(Orbits, SixtyFourBodiesFollowTheReference) {
  const Bodies start = drawn_system(2, 63, 1e-6, 1.1);
  const Bodies expected = reference_motion(start, 0.5, 100);
  for (Stage stage : every_method(0.01, 0.5)) {
    stage.megno = stage.method != Method::hermite;  // The largest workspace.
    EXPECT_LT(distance_between(run(start, stage).system(), expected), 1e-8)
        << describe_method(stage);
  }
}

TEST_P(Orbits, KeplerStepsAreRightForEveryConic) {
  for (const double e : {0.0, 0.3, 0.9, 0.999999, 1.0, 1.5, 1e4}) {
    for (const double dt : {0.01, 0.7, 31.0}) {
      std::vector<Bodies> systems;
      for (const double inc : {0.0, 1.0, pi}) systems.push_back(conic(e, inc, -9));
      const Outcome outcome = run(ensemble_of(systems), wh(dt, 40));
      std::size_t index = 0;
      for (const double inc : {0.0, 1.0, pi}) {
        EXPECT_LT(distance_between(outcome.system(index++), conic(e, inc, 31)), 2e-10 * (1 + e))
            << "e " << e << ", dt " << dt << ", inclination " << inc;
      }
    }
  }
}

TEST_P(Orbits, DrawnConicsAndStepsAgreeWithKeplersEquation) {
  std::mt19937_64 random(3);
  std::uniform_real_distribution<double> draw(-1, 1);
  Stage stage = wh(1e9, 0);
  stage.until = 0;
  std::vector<Bodies> starts, ends;
  std::vector<double> times;
  for (int count = 0; count < 2000; ++count) {
    const double e = count % 2 == 0 ? 1 - std::pow(1e-5, std::abs(draw(random)))
                                    : 1 + std::pow(1e3, draw(random));
    const double from = 20 * draw(random);
    times.push_back(std::copysign(std::pow(300, draw(random)), draw(random)));
    starts.push_back(conic(e, 0.4, from));
    ends.push_back(conic(e, 0.4, from - times.back()));
  }
  Ensemble ensemble = ensemble_of(starts);
  ensemble.times = times;
  const Outcome outcome = run(ensemble, stage);
  for (std::size_t k = 0; k < ends.size(); ++k) {
    const Vec3d end = ends[k].positions[1];
    ASSERT_LT(distance_between(outcome.system(k), ends[k]), 1e-9 * std::sqrt(dot(end, end))) << k;
  }
}

TEST_P(Orbits, TinyStepsDoNotRoundOneWay) {
  const Bodies start = planetary({{1e-4, {200, 0.5, 0.3, 1, 2, 3}}});
  EXPECT_LT(distance_between(run(start, wh(1e-3, 4)).system(), run(start, radau(4)).system()),
            1e-11);
}

TEST_P(Orbits, WisdomHolmanIsAsGoodWhenTheOuterPlanetIsListedFirst) {
  const auto swapped = [](Bodies bodies) {
    std::swap(bodies.masses[1], bodies.masses[2]);
    std::swap(bodies.positions[1], bodies.positions[2]);
    std::swap(bodies.velocities[1], bodies.velocities[2]);
    return bodies;
  };
  const Bodies start = drawn_system(1, 2, 1e-3, 100);
  expect_same(swapped(run(swapped(start), wh(0.3, 30)).system()), run(start, wh(0.3, 30)).system());
}

TEST_P(Orbits, AnAlmostRadialOrbitComesBack) {
  const Bodies start = planetary({{1e-3, {1, 0.999999, 0.2, 0, 0, pi}}});
  const double period = orbit_in(start).period;
  EXPECT_LT(distance_between(run(start, wh(period / 19, 3 * period)).system(), start), 1e-8);
  EXPECT_LT(distance_between(run(start, radau(3 * period)).system(), start), 1e-8);
}

/// The mean, over some systems, of the energy error.
double typical_error(const Device& device, const Stage& stage, double mass) {
  std::vector<Bodies> systems;
  systems.reserve(15);
  for (int seed = 0; seed < 15; ++seed) systems.push_back(drawn_system(seed, 2, mass, 1.9));
  Simulation simulation(ensemble_of(systems), stage, device);
  finish(simulation);
  const std::vector<double>& errors = simulation.snapshot().energy_errors;
  for (std::size_t k = 0; k < systems.size(); ++k) {
    const double energy = energy_of(system_in(simulation.snapshot().ensemble, k));
    EXPECT_NEAR(errors[k], std::abs(energy / energy_of(systems[k]) - 1), 1e-14);
  }
  return std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size());
}

TEST_P(Orbits, ErrorsFallWithTheOrderOfTheMethod) {
  const auto gain = [](const Stage& coarse, const Stage& fine) {
    return typical_error(GetParam(), coarse, 1e-3) / typical_error(GetParam(), fine, 1e-3);
  };
  EXPECT_NEAR(gain(wh(0.1, 20), wh(0.05, 20)), 4, 0.1);
  EXPECT_NEAR(gain(hermite(0.04, 20), hermite(0.02, 20)), 16, 3);
}

TEST_P(Orbits, EachOrderOfCorrectorLowersTheError) {
  double last = typical_error(GetParam(), wh(0.25, 40), 1e-7);
  for (const int order : {3, 5, 7}) {
    Stage stage = wh(0.25, 40);
    stage.corrector = order;
    const double error = typical_error(GetParam(), stage, 1e-7);
    EXPECT_LT(error, last / 2) << order;
    last = error;
  }
}

// One system takes seconds, so only the best vector target runs it.
TEST(WisdomHolman, EnergyStaysBoundedOverAMillionOrbits) {
  Stage stage = wh(0.7, 2e6 * pi);
  stage.stops.energy_error = Rule{3e-7};
  Simulation simulation(ensemble_of({drawn_system(4, 2, 1e-5, 2.3)}), stage,
                        CpuDevice{vector_targets()[0], 1});
  finish(simulation);
  EXPECT_EQ(simulation.counts().inactive, 1);
}

TEST_P(Orbits, RadauKeepsEnergyToRounding) {
  EXPECT_LT(typical_error(GetParam(), radau(600), 1e-3), 3e-15);
}

TEST_P(Orbits, AdaptiveHermiteRetracesItsStepsAndDoesNotDrift) {
  const Bodies start = planetary({{1e-3, {1, 0.9, 0, 0, 0, pi}}});
  const double period = orbit_in(start).period;
  const auto error_after = [&](double orbits) {
    return run(start, hermite(0, orbits * period)).snapshot.energy_errors[0];
  };
  EXPECT_LT(error_after(100), error_after(0.5) / 10);

  const Bodies there = run(start, hermite(0, 5.3 * period)).system();
  const double error = distance_between(there, run(start, radau(5.3 * period)).system());
  EXPECT_LT(distance_between(run(there, hermite(0, -5.3 * period)).system(), start), error / 100);
}

TEST_P(Orbits, TheFigureEightClosesThoughABodyStartsWithNoAcceleration) {
  const Bodies start = figure_eight();
  EXPECT_LT(distance_between(run(start, radau(figure_eight_period)).system(), start), 1e-12);
  EXPECT_LT(distance_between(run(start, hermite(0, figure_eight_period)).system(), start), 1e-6);
}

TEST_P(Orbits, RelativityTurnsAnOrbitAsEinsteinSaid) {
  Ensemble ensemble = ensemble_of({planetary({{1e-9, {1, 0.4, 0, 0, 1, 0}}})});
  ensemble.light_speed = 1000;
  const double expected = 20 * 6 * pi / (1e6 * (1 - 0.4 * 0.4));
  for (Stage stage : every_method(0.01, 40 * pi)) {
    stage.eta = 2e-4;
    const Outcome outcome = run(ensemble, stage);
    EXPECT_NEAR(orbit_in(outcome.system()).pomega - 1, expected, 0.005 * expected)
        << describe_method(stage);
    EXPECT_LT(outcome.snapshot.energy_errors[0], 1e-8);
  }
}

TEST_P(Orbits, UnitsAndAFarMovingFrameChangeNothing) {
  const Bodies start = drawn_system(5, 3, 1e-3);
  constexpr double metre = 1.5e11, kilogram = 2e30, gravity = 6.674e-11;
  const double second = std::sqrt(metre * metre * metre / (gravity * kilogram));
  const auto in_si = [&](Bodies bodies, double time) {
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      bodies.masses[i] *= kilogram;
      bodies.positions[i] = metre * (bodies.positions[i] + Vec3d{1e6, 3 * time, 0});
      bodies.velocities[i] = metre / second * (bodies.velocities[i] + Vec3d{0, 3, 0});
    }
    return bodies;
  };
  Ensemble ensemble = ensemble_of({in_si(start, 0)});
  ensemble.gravity = gravity;
  for (Stage stage : every_method(0.05, 10)) {
    const Bodies expected = in_si(run(start, stage).system(), 10);
    stage.dt.value *= second;
    stage.duration.value *= second;
    EXPECT_LT(distance_between(run(ensemble, stage).system(), expected), 2e-8 * metre)
        << describe_method(stage);
  }
}

TEST_P(Orbits, MasslessBodiesAloneGoStraightAndAMassOfNextToNothingPulls) {
  Bodies free;
  add_body(free, 0, {1, 0, 0}, {0, 2, 0});
  const Bodies alone = free;
  add_body(free, 0, {1, 0, 0}, {0, 0, -1});
  for (const Stage& stage : {hermite(1e-3, 1e9), hermite(0, 1e9), radau(1e9)}) {
    const Outcome outcome = run(ensemble_of({free, alone}), stage);
    EXPECT_EQ(outcome.system(0).positions, (std::vector<Vec3d>{{1, 2e9, 0}, {1, 0, -1e9}}));
    EXPECT_EQ(outcome.system(1).positions[0], (Vec3d{1, 2e9, 0}));
    EXPECT_EQ(outcome.counts.system_steps, 2);
  }

  Bodies faint;
  add_body(faint, 1e-20, {}, {});
  add_body(faint, 0, {1, 0, 0}, {0, 1e-10, 0});
  EXPECT_NEAR(run(faint, radau(pi * 1e10)).system().positions[1].x, -1, 1e-12);
}

TEST_P(Orbits, StepsAndDurationsFollowEachSystemsInnermostPeriod) {
  const Bodies near = planetary({{1e-3, {3, 0.1}}, {0, {0.01, 0.2}}});
  const Bodies far = planetary({{1e-3, {40, 0.1}}});
  Ensemble ensemble = ensemble_of({far, near});
  ensemble.times = {5, -2};
  Stage stage;
  stage.dt = {0.05, true};
  stage.duration = {3, true};
  const Outcome outcome = run(ensemble, stage);
  EXPECT_NEAR(outcome.snapshot.ensemble.times[0], 5 + 3 * orbit_in(far).period, 1e-10);
  EXPECT_NEAR(outcome.snapshot.ensemble.times[1], -2 + 3 * orbit_in(near, 2).period, 1e-14);
  EXPECT_EQ(outcome.counts.system_steps, 120);
}

TEST_P(Observers, MegnoTendsToTwoOnARegularOrbitAndGrowsOnAChaoticOne) {
  const Bodies regular = drawn_system(6, 2, 1e-5, 2.2);
  const Bodies chaotic = planetary({{1e-4, {1, 0.02}}, {1e-4, {1.145, 0.02, 0, 0, 2, 1}}});
  for (Stage stage : {wh(0.1, 2500), hermite(0.1, 2500), radau(2500)}) {
    SCOPED_TRACE(describe_method(stage));
    const Outcome plain = run(ensemble_of({regular, chaotic}), stage);
    stage.megno = true;
    const Outcome outcome = run(ensemble_of({regular, chaotic}), stage);
    EXPECT_NEAR(outcome.snapshot.megnos[0], 2, 0.03);
    EXPECT_GT(outcome.snapshot.megnos[1], 5);
    EXPECT_EQ(state_hash(outcome.snapshot), state_hash(plain.snapshot));
  }
}

TEST_P(Observers, MegnoGrowsAtHalfTheKnownRateOfAnUnstableOrbit) {
  // Next to Euler's line, displacements grow as exp(rate t). In units of the spin, rate^2 is
  // (A - 2 + sqrt(9 A^2 - 8 A)) / 2, where A is the total mass. Symmetry keeps the line itself.
  constexpr double spin = 1.5;
  constexpr double mass = 4 / (spin * spin);
  Bodies line;
  add_body(line, 2, {}, {});
  add_body(line, 1, {1, 0, 0}, {0, spin, 0});
  add_body(line, 1, {-1, 0, 0}, {0, -spin, 0});
  const double rate = spin * std::sqrt((mass - 2 + std::sqrt(9 * mass * mass - 8 * mass)) / 2);
  Stage stage = hermite(0.02, 600);  // The tangent would overflow if it were never scaled down.
  stage.megno = true;
  EXPECT_NEAR(run(line, stage).snapshot.megnos[0], rate * 300, rate * 3);
}

TEST_P(Observers, TransitsOfALonePlanetComeAPeriodApartInEitherDirection) {
  const Elements elements{.size = 5,
                          .e = 0.3,
                          .inc = 1.55,
                          .pericentre = 0.4,
                          .phase = 1.25,
                          .size_is = Element::period,
                          .phase_is = Element::transit_time};
  const Bodies start = planetary({{1e-3, elements}});
  for (const double direction : {1, -1}) {
    for (Stage stage : every_method(0.01, 50 * direction)) {
      SCOPED_TRACE(describe_method(stage));
      stage.transits = true;
      const std::vector<Transit> transits = run(start, stage).findings.transits;
      ASSERT_EQ(transits.size(), 10U);
      for (int k = 0; k < 10; ++k) {
        EXPECT_EQ(transits[k].epoch, k);
        EXPECT_NEAR(transits[k].time, 1.25 + 5 * (direction > 0 ? k : -1 - k),
                    stage.method == Method::hermite ? 1e-5 : 1e-11);
      }
      const OrbitState then = state_of(elements, 1.001, 1.25);
      EXPECT_NEAR(transits[0].sky_distance, std::hypot(then.position.x, then.position.y), 1e-7);
      EXPECT_NEAR(transits[0].sky_speed, std::hypot(then.velocity.x, then.velocity.y), 1e-5);
    }
  }
}

TEST_P(Observers, NoTransitIsLostWhereAStepSpansThePericentreOrWholeOrbits) {
  std::vector<Bodies> systems;
  for (const double e : {0.3, 0.7, 0.9, 0.99}) {
    for (int k = 0; k < 8; ++k)
      systems.push_back(planetary({{1e-5, {1, e, 1.56, 0.2, 0.8 * k, 2}}}));
  }
  Stage stage = radau(60);
  stage.transits = true;
  const std::vector<Transit> expected = run(ensemble_of(systems), stage).findings.transits;
  ASSERT_GT(expected.size(), 9 * systems.size());
  stage.method = Method::wh;
  for (const double dt : {0.31, 15.0}) {
    stage.dt.value = dt;
    const std::vector<Transit> found = run(ensemble_of(systems), stage).findings.transits;
    ASSERT_EQ(found.size(), expected.size()) << dt;
    for (std::size_t k = 0; k < found.size(); ++k)
      ASSERT_NEAR(found[k].time, expected[k].time, 1e-8);
  }
}

TEST_P(Observers, WhatFallsBetweenTwoStagesIsReportedOnce) {
  const Bodies start = planetary({{1e-3,
                                   {.size = 2,
                                    .inc = pi / 2,
                                    .size_is = Element::period,
                                    .phase_is = Element::transit_time}}});
  for (Stage stage : {wh(0.1, 4), radau(4)}) {
    stage.transits = true;
    stage.rv_times = {4, 0, 9, -1, 6};
    Simulation simulation(ensemble_of({start}), stage, GetParam());
    finish(simulation);
    stage.duration.value = 3;
    simulation.begin_stage(stage);
    finish(simulation);
    const Findings findings = simulation.take_findings();
    ASSERT_EQ(findings.transits.size(), 4U) << describe_method(stage);
    for (int k = 0; k < 4; ++k) {
      EXPECT_NEAR(findings.transits[k].time, 2 * k, 1e-10);
      EXPECT_EQ(findings.transits[k].epoch, k);
    }
    ASSERT_EQ(findings.radial_velocities.size(), 3U);
    EXPECT_EQ(findings.radial_velocities[1].time, 4);
  }
}

TEST_P(Observers, RadialVelocityIsMinusTheStarsBarycentricVelocity) {
  const Bodies start = planetary({{1e-3, {1, 0.2, 1.4}}, {2e-3, {2, 0.1, 1.5, 0, 1, 2}}});
  Bodies moving = start;
  for (Vec3d& velocity : moving.velocities) velocity.z += 3;
  for (const double direction : {1, -1}) {
    for (Stage stage : every_method(0.01, 3 * direction)) {
      stage.rv_times = {3, -3, 0.5001, 0.5002, -1.7, 0.5003, -1.7001, -0.2, 8};
      const std::vector<RadialVelocity> found = run(moving, stage).findings.radial_velocities;
      ASSERT_EQ(found.size(), 4U);
      for (const RadialVelocity& each : found) {
        EXPECT_NEAR(each.velocity, -reference_motion(start, each.time, 300).velocities[0].z, 1e-9)
            << describe_method(stage) << " at " << each.time;
      }
    }
  }
}

TEST_P(Observers, AnEpochAtTheEndIsNeitherLostNorDoubledByRounding) {
  Ensemble ensemble = ensemble_of({drawn_system(1, 2)});
  ensemble.times = {0.7};
  for (Stage stage : every_method(0.03, 0.1)) {
    stage.rv_times = {0.8};  // Which is more than 0.7 + 0.1.
    Simulation simulation(ensemble, stage, GetParam());
    for (const std::size_t expected : {1, 0}) {
      finish(simulation);
      EXPECT_EQ(simulation.take_findings().radial_velocities.size(), expected)
          << describe_method(stage);
      simulation.begin_stage(stage);
    }
  }
}

TEST_P(Observers, ExtremesAreThoseOfManySnapshots) {
  const Bodies start = drawn_system(7, 2, 3e-3, 1.7);
  for (Stage stage : {wh(0.02, 30), radau(30)}) {
    stage.extremes = true;
    Simulation simulation(ensemble_of({start}), stage, GetParam());
    Extremes seen;
    for (int k = 0; k <= 300; ++k) {
      simulation.aim_at({0.1 * k});
      finish(simulation);
      const Orbit orbit = orbit_in(system_in(simulation.snapshot().ensemble, 0), 2);
      seen = {std::min(seen.min_a, orbit.a), std::max(seen.max_a, orbit.a),
              std::min(seen.min_e, orbit.e), std::max(seen.max_e, orbit.e)};
    }
    const Extremes found = simulation.snapshot().extremes[2];
    ASSERT_GT(seen.max_a - seen.min_a, 0.02);
    EXPECT_NEAR(found.min_a, seen.min_a, 3e-4);
    EXPECT_NEAR(found.max_a, seen.max_a, 3e-4);
    EXPECT_NEAR(found.min_e, seen.min_e, 3e-4);
    EXPECT_NEAR(found.max_e, seen.max_e, 3e-4);
  }
}

}  // namespace
}  // namespace warpstep::ensemble::test
