#include "warpstep/tune/tuner.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "liquid.hpp"
#include "refuses.hpp"
#include "warpstep/tune/driver.hpp"

namespace warpstep::tune {
namespace {

using test::Liquid;
using test::refuses;
using test::SimulatedEngine;
using test::Truth;

/// One knob, `a`, from 0 up; the guess is 0.
Proposal ladder(std::int64_t rungs) {
  Knob knob{.name = "a", .values = {}};
  for (std::int64_t a = 0; a < rungs; ++a) knob.values.emplace_back(a);
  Proposal proposal{.space = {}, .guess = {{"a", 0}}, .reasons = {}};
  proposal.space.add(knob);
  return proposal;
}

std::int64_t rung(const Plan& plan) { return std::get<std::int64_t>(plan.at("a")); }

/// Each rung's step time in units of 0.1 ms; zero fails.
SimulatedEngine::Model times(std::vector<double> steps) {
  return [steps = std::move(steps)](const Plan& plan, std::int64_t) {
    const double step = steps.at(rung(plan));
    return Truth{.step = 1e-4 * step, .fails = step == 0};
  };
}

std::ptrdiff_t count(const Tuner& tuner, Verdict verdict) {
  return std::ranges::count(tuner.records(), verdict, &Record::verdict);
}

double seconds_pinned_to(const Plan& plan, const Liquid& liquid, std::int64_t steps) {
  Proposal proposal = Liquid::proposal();
  proposal.pin(plan);
  Tuner tuner(proposal);
  SimulatedEngine engine(liquid, {});
  drive(engine, tuner, steps);
  return engine.seconds;
}

TEST(Tuner, ASpaceWithNoValidPlanIsAnError) {
  Proposal proposal = ladder(3);
  proposal.space.require("a must be negative", [](const Plan& plan) { return rung(plan) < 0; });
  EXPECT_TRUE(refuses([&] { const Tuner tuner(proposal); }, "a must be negative"));
}

TEST(Tuner, ASpaceWithOneValidPlanIsNotMeasured) {
  Proposal ruled = ladder(3);
  ruled.space.require("a must be 2", [](const Plan& plan) { return rung(plan) == 2; });
  for (const Proposal& proposal : {ladder(1), ruled}) {
    Tuner tuner(proposal, {.expected_work = 10000});
    SimulatedEngine engine(times({1, 1, 1}), {});
    drive(engine, tuner, 10000);
    EXPECT_TRUE(tuner.settled());
    EXPECT_TRUE(tuner.records().empty());
  }
}

TEST(Tuner, ComesWithinFivePercentEarlyAndCostsLittleOverAPinnedRun) {
  constexpr std::int64_t steps = 100000;
  for (const double step_seconds : {3e-6, 15e-6, 300e-6}) {
    int close = 0;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const Liquid liquid(step_seconds, seed);
      SimulatedEngine engine(liquid, {.seed = seed});
      Tuner tuner(Liquid::proposal(), {.expected_work = steps, .seed = seed});
      double early = 0;
      drive(engine, tuner, steps, [&](std::int64_t done) {
        if (done <= 2000 || engine.seconds <= 0.25) early = liquid(tuner.best()).price();
        return true;
      });
      const double pinned = seconds_pinned_to(tuner.best(), liquid, steps);
      EXPECT_LT(engine.seconds - pinned, std::max(0.03 * pinned, 0.05));
      EXPECT_LT(engine.longest_batch, 0.1);
      EXPECT_TRUE(tuner.settled());
      close += early < 1.05 * liquid.best_price() ? 1 : 0;
    }
    EXPECT_GE(close, 9) << step_seconds;
  }
}

/// It stakes 5%, and the last trial may overdraw that.
TEST(Tuner, AShortRunLosesLittleEvenWhenTheGuessWasRight) {
  for (const std::int64_t steps : {100, 1000, 5000, 20000}) {
    const Liquid liquid(10e-6, 1);
    Proposal proposal = Liquid::proposal();
    proposal.guess = liquid.best_plan();
    SimulatedEngine engine(liquid, {});
    Tuner tuner(proposal, {.expected_work = steps});
    drive(engine, tuner, steps);
    EXPECT_LT(engine.seconds, 1.07 * seconds_pinned_to(proposal.guess, liquid, steps)) << steps;
  }
}

TEST(Tuner, TunesBetweenOutputsOfAnyInterval) {
  for (const std::int64_t interval : {1, 7, 100}) {
    const Liquid liquid(200e-6, 2);
    SimulatedEngine engine(liquid, {});
    Tuner tuner(Liquid::proposal(), {.expected_work = 100000});
    while (engine.steps < 5000) drive(engine, tuner, interval);
    EXPECT_LT(liquid(tuner.best()).price(), 1.05 * liquid.best_price()) << interval;
  }
}

TEST(Tuner, APlanAHundredTimesSlowerGetsAFewSteps) {
  SimulatedEngine engine(times({1, 100}), {});
  Tuner tuner(ladder(2), {.expected_work = 10000});
  drive(engine, tuner, 10000);
  EXPECT_EQ(count(tuner, Verdict::no_faster), 1);
  EXPECT_LT(engine.seconds, 1.04);
}

TEST(Tuner, APlanThatFailsIsTriedOnceAndNoWorkIsLost) {
  for (const std::vector<double>& steps : {std::vector<double>{2, 0, 1}, {0, 2, 1}}) {
    SimulatedEngine engine(times(steps), {});
    Tuner tuner(ladder(3), {.expected_work = 10000});
    EXPECT_EQ(drive(engine, tuner, 10000), 10000);
    EXPECT_EQ(engine.steps, 10000);
    EXPECT_EQ(count(tuner, Verdict::failed), 1);
    EXPECT_EQ(rung(tuner.best()), 2);
  }
}

TEST(Tuner, APlanThatFailedInAnEarlierRunIsTriedAgain) {
  SimulatedEngine crowded(times({2, 0}), {});
  Tuner first(ladder(2), {.expected_work = 10000});
  drive(crowded, first, 10000);
  ASSERT_EQ(count(first, Verdict::failed), 1);

  SimulatedEngine alone(times({2, 1}), {});
  Tuner second(ladder(2), {.expected_work = 10000, .earlier = first.findings()});
  drive(alone, second, 10000);
  EXPECT_EQ(rung(second.best()), 1);
}

TEST(Tuner, FallsBackOnTheRunnerUpWhenTheBestPlanStopsWorking) {
  SimulatedEngine engine(
      [](const Plan& plan, std::int64_t step) {
        return Truth{.step = 1e-4 * static_cast<double>(3 - rung(plan)),
                     .fails = rung(plan) == 2 && step > 5000};
      },
      {});
  Tuner tuner(ladder(3), {.expected_work = 10000});
  drive(engine, tuner, 10000);
  EXPECT_EQ(rung(tuner.best()), 1);
}

TEST(Tuner, AnEngineThatCanDoNothingIsAnErrorAndNoHang) {
  SimulatedEngine failing(times({0, 0}), {});
  SimulatedEngine stuck(times({1, 1}), {});
  stuck.max_batch = 0;
  for (SimulatedEngine* engine : {&failing, &stuck}) {
    Tuner tuner(ladder(2));
    EXPECT_TRUE(refuses<RunError>([&] { drive(*engine, tuner, 10); }, "No plan can run"));
  }
}

TEST(Tuner, NoiseNeitherFlapsBetweenEqualPlansNorHidesABetterOne) {
  std::ptrdiff_t changes = 0;
  int found = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const SimulatedEngine::Options noisy{.noise = 0.08, .answers_late = false, .seed = seed};
    SimulatedEngine equal(times({1, 1}), noisy);
    Tuner tuner(ladder(2), {.expected_work = 100000});
    drive(equal, tuner, 2000);
    const int changes_of_plan = equal.changes_of_plan;
    drive(equal, tuner, 98000);
    EXPECT_EQ(equal.changes_of_plan, changes_of_plan);
    changes += count(tuner, Verdict::faster);

    SimulatedEngine unequal(times({1, 0.8}), noisy);
    Tuner other(ladder(2), {.expected_work = 100000});
    drive(unequal, other, 2000);
    found += static_cast<int>(rung(other.best()));
  }
  EXPECT_LE(changes, 10);
  EXPECT_GE(found, 36);
}

TEST(Tuner, TunesAgainWhenTheCostDriftsAndNotBefore) {
  SimulatedEngine engine(
      [](const Plan& plan, std::int64_t step) {
        const auto a = static_cast<double>(rung(plan));
        return Truth{.step = 1e-4 * (step < 50000 ? 1 + a : 5 - a)};
      },
      {});
  Tuner tuner(ladder(3), {.expected_work = 100000});
  drive(engine, tuner, 1000);
  const std::size_t records = tuner.records().size();
  drive(engine, tuner, 49000);
  EXPECT_EQ(tuner.records().size(), records);
  EXPECT_EQ(rung(tuner.best()), 0);
  drive(engine, tuner, 5000);
  EXPECT_EQ(rung(tuner.best()), 2);
}

TEST(Tuner, RunsTooShortForASearchFinishItBetweenThem) {
  const Liquid liquid(3e-6, 3);
  std::optional<Findings> findings;
  for (int run = 0; run < 400 && !(findings && findings->settled); ++run) {
    SimulatedEngine engine([&](const Plan& plan, std::int64_t) { return liquid(plan); }, {});
    Tuner tuner(Liquid::proposal(), {.expected_work = 2000, .earlier = findings});
    drive(engine, tuner, 2000);
    findings = tuner.findings();
  }
  const Findings last = findings.value_or(Findings{});
  ASSERT_TRUE(last.settled);
  EXPECT_LT(liquid(last.best).price(), 1.05 * liquid.best_price());
}

TEST(Tuner, AKernelLaunchedTenTimesARunIsTunedOverSeveralRuns) {
  std::optional<Findings> findings;
  for (int run = 0; run < 30; ++run) {
    SimulatedEngine engine(times({300, 200, 100}), {});
    Tuner tuner(ladder(3), {.expected_work = 10, .earlier = findings});
    for (int launch = 0; launch < 10; ++launch) drive(engine, tuner, 1);
    findings = tuner.findings();
  }
  EXPECT_EQ(findings.value_or(Findings{}).best, (Plan{{"a", 2}}));
}

TEST(Tuner, RanksThatAgreeOnCostsFollowOnePlanWhicheverAnswersFirst) {
  const auto plans_asked = [](bool answers_late, double speed) {
    std::vector<std::string> plans;
    const auto model = times({3 * speed, 2 * speed, speed, 2 * speed});
    SimulatedEngine engine(
        [&](const Plan& plan, std::int64_t step) {
          plans.push_back(to_string(plan).append(" at ").append(std::to_string(step)));
          return model(plan, step);
        },
        {.noise = 0, .overhead = 0, .answers_late = answers_late});
    Tuner tuner(ladder(4),
                {.expected_work = 5000, .agree = [=](Cost& cost) { cost.seconds /= speed; }});
    drive(engine, tuner, 5000);
    EXPECT_EQ(rung(tuner.best()), 2);
    return plans;
  };
  EXPECT_EQ(plans_asked(true, 1), plans_asked(false, 0.25));
}

TEST(Driver, KeepsASecondBatchQueuedAndStopsWhenTold) {
  SimulatedEngine engine(times({1}), {});
  Tuner tuner(ladder(1));
  const std::int64_t done =
      drive(engine, tuner, 1000000, [](std::int64_t so_far) { return so_far < 5000; });
  EXPECT_EQ(engine.most_in_flight, 2U);
  EXPECT_EQ(done, engine.steps);
  EXPECT_LT(done, 6000);
  EXPECT_TRUE(engine.in_flight.empty());
}

TEST(Driver, DoesExactlyTheWorkAskedUnderValidPlansWhateverTheEngineDoes) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed, bool answers_late) {
    const auto pick = [](int low, int high) {
      return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
    };
    Proposal proposal = Liquid::proposal();
    proposal.space.require("lanes <= list_lanes", [](const Plan& plan) {
      return plan.at("lanes") <= plan.at("list_lanes");
    });
    const Liquid liquid(1e-6 * pick(1, 1000), seed);
    const Value failing = std::int64_t{64} << pick(0, 4);
    bool all_valid = true;
    SimulatedEngine engine(
        [&](const Plan& plan, std::int64_t step) {
          all_valid = all_valid && proposal.space.contains(plan);
          return plan.at("block_size") == failing ? Truth{.fails = true} : liquid(plan, step);
        },
        {.noise = 0.01 * pick(0, 30), .answers_late = answers_late, .seed = seed});
    engine.max_batch = pick(1, 100);
    Tuner tuner(proposal, {.expected_work = pick(0, 50000), .seed = seed});
    std::int64_t total = 0;
    for (int call = 0; call < 4; ++call) {
      const int work = pick(0, 600);
      total += work;
      RC_ASSERT(drive(engine, tuner, work) == work);
      RC_ASSERT(engine.steps == total && engine.in_flight.empty());
    }
    RC_ASSERT(all_valid);
  }));
}

}  // namespace
}  // namespace warpstep::tune
