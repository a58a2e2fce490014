#include "tune/search.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include "liquid.hpp"
#include "refuses.hpp"
#include "support/shared_data.hpp"
#include "warpstep/tune/replay.hpp"
#include "warpstep/tune/sweep.hpp"

namespace warpstep::tune {
namespace {

using test::refuses;

MeasuredSpace read_space(const std::filesystem::path& path) {
  std::ifstream file(path);
  MeasuredSpace space;
  std::string line;
  std::string field;
  std::getline(file, line);
  for (std::istringstream header(line); std::getline(header, field, ',');)
    space.knobs.push_back(field);
  space.knobs.pop_back();
  while (std::getline(file, line)) {
    std::istringstream fields(line);
    MeasuredSpace::Row& row = space.rows.emplace_back();
    while (row.values.size() < space.knobs.size() && std::getline(fields, field, ',')) {
      row.values.emplace_back(std::int64_t{std::stoi(field)});
    }
    if (double time = 0; fields >> time) row.time = time;
  }
  return space;
}

std::vector<Point> first_choices(std::uint64_t seed) {
  Lattice lattice(test::Liquid::proposal().space);
  const test::Liquid liquid(1, 0);
  Search search(lattice, seed);
  std::vector<Point> points;
  while (points.size() < 20) {
    points.push_back(search.next().value_or(0));
    search.observe(points.back(), std::log(liquid(lattice.plan(points.back())).price()));
  }
  return points;
}

TEST(Search, ItsChoicesFollowFromTheSeed) {
  EXPECT_EQ(first_choices(1), first_choices(1));
  EXPECT_NE(first_choices(1), first_choices(2));
}

TEST(Search, OffersEachValidPointOnceWhateverItIsTold) {
  Space space;
  space.add({.name = "a", .values = test::powers_of_two(1, 1 << 15)});
  space.add({.name = "b", .values = test::powers_of_two(1, 1 << 15)});
  space.require("a <= b", [](const Plan& plan) { return plan.at("a") <= plan.at("b"); });
  Lattice lattice(space);
  for (const double odd_time : {0.0, 50.0, failure}) {
    Search search(lattice, 0);
    std::set<Point> offered;
    while (const std::optional<Point> point = search.next()) {
      ASSERT_TRUE(space.contains(lattice.plan(*point)));
      ASSERT_TRUE(offered.insert(*point).second);
      search.observe(*point, *point % 3 == 0 ? 0 : odd_time);
    }
    EXPECT_EQ(offered.size(), 16U * 17 / 2);
  }
}

TEST(Replay, RefusesATableThatIsNoSpace) {
  const auto replaying = [](std::vector<MeasuredSpace::Row> rows) {
    return [rows = std::move(rows)] { replay({.knobs = {"a"}, .rows = rows}, 5, 1); };
  };
  EXPECT_TRUE(refuses(replaying({}), "No plan"));
  EXPECT_TRUE(refuses(replaying({{{1}, std::nullopt}}), "No plan"));
  EXPECT_TRUE(refuses(replaying({{{1}, 0.0}}), "Row 1 has the time 0"));
  EXPECT_TRUE(refuses(replaying({{{1}, 1.0}, {{1, 2}, 1.0}}), "Row 2 has 2 values"));
  EXPECT_TRUE(refuses(replaying({{{1}, 1.0}, {{1}, 2.0}}), "Row 2 repeats"));
}

TEST(Replay, OneEvaluationFindsTheMeanPlanAndEnoughFindTheBest) {
  const MeasuredSpace space{.knobs = {"a"}, .rows = {{{1}, 2.0}, {{2}, 4.0}, {{3}, 6.0}}};
  EXPECT_NEAR(replay(space, 1, 1000).ratio, 2, 0.1);
  EXPECT_EQ(replay(space, 3, 10).ratio, 1);
}

/// A plain Gaussian process reaches 1.24, 1.07 and 1.04; see SOURCES.md beside the data.
TEST(Replay, TheSearchBeatsAPlainGaussianProcessOnMeasuredSpaces) {
  const std::filesystem::path folder = test::data_path("tuning");
  WARPSTEP_SKIP_WITHOUT(folder);
  std::vector<MeasuredSpace> spaces;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".csv") spaces.push_back(read_space(entry.path()));
  }
  ASSERT_FALSE(spaces.empty());
  for (const auto& [evaluations, target] : {std::pair{20, 1.22}, {50, 1.06}, {100, 1.03}}) {
    double sum = 0;
    for (const MeasuredSpace& space : spaces) sum += std::log(replay(space, evaluations, 30).ratio);
    EXPECT_LE(std::exp(sum / static_cast<double>(spaces.size())), target) << evaluations;
  }
}

TEST(Sweep, FindsTheBestOfThousandsOfPlansInTheTimeGiven) {
  const test::Liquid liquid(20e-6, 4);
  test::SimulatedEngine engine(liquid, {});
  const Proposal proposal = test::Liquid::proposal();
  const auto rows =
      sweep(engine, proposal, {.seconds = 1, .clock = [&] { return engine.seconds; }});
  EXPECT_NEAR(engine.seconds, 1, 0.05);
  EXPECT_GT(rows.size(), 300U);
  EXPECT_TRUE(std::ranges::is_sorted(rows, {}, &Record::price));
  EXPECT_LT(liquid(rows.front().plan).price(), 1.02 * liquid.best_price());
  EXPECT_NEAR(rows.front().price / liquid(rows.front().plan).price(), 1, 0.04);
  EXPECT_EQ(std::ranges::find(rows, Verdict::reference, &Record::verdict)->plan, proposal.guess);
}

TEST(Sweep, MeasuresASmallSpaceWholeEvenIfTheGuessFails) {
  Proposal proposal{.space = {}, .guess = {{"a", 1}}, .reasons = {}};
  proposal.space.add({.name = "a", .values = {1, 2, 3}});
  test::SimulatedEngine engine(
      [](const Plan& plan, std::int64_t) {
        const auto a = static_cast<double>(std::get<std::int64_t>(plan.at("a")));
        return test::Truth{.step = 1e-4 / a, .fails = a == 1};
      },
      {});
  const auto rows =
      sweep(engine, proposal, {.seconds = 20, .clock = [&] { return engine.seconds; }});
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(to_string(rows.front().plan), "a = 3");
  EXPECT_EQ(rows.back().verdict, Verdict::failed);
  EXPECT_LT(engine.seconds, 2);
}

}  // namespace
}  // namespace warpstep::tune
