#include "warpstep/tune/space.hpp"

#include <gtest/gtest.h>

#include <limits>

#include "refuses.hpp"

namespace warpstep::tune {
namespace {

using namespace std::string_literals;
using test::refuses;

Proposal offer() {
  Proposal proposal;
  proposal.space.add({.name = "lanes", .values = {1, 2, 4, 8}});
  proposal.space.add({.name = "skin", .values = {0.2, 0.4, 1.0}, .pins_freely = true});
  proposal.space.add({.name = "list", .values = {"none"s, "binned"s}});
  proposal.space.require("no list needs at most 2 lanes", [](const Plan& plan) {
    return plan.at("list") == Value("binned"s) || std::get<std::int64_t>(plan.at("lanes")) <= 2;
  });
  proposal.space.require("the skin must be under 5",
                         [](const Plan& plan) { return std::get<double>(plan.at("skin")) < 5; });
  proposal.guess = {{"lanes", 8}, {"skin", 0.4}, {"list", "binned"s}};
  return proposal;
}

TEST(Space, DoublingsStopAtTheirBound) {
  EXPECT_EQ(doublings(3, 12),
            (std::vector<Value>{std::int64_t{3}, std::int64_t{6}, std::int64_t{12}}));
  EXPECT_TRUE(doublings(1, 0).empty());
  EXPECT_EQ(doublings(1, INT64_MAX).size(), 63);
}

TEST(Space, WithNoKnobsHoldsTheEmptyPlan) {
  EXPECT_TRUE(Space().contains({}));
  EXPECT_TRUE(Space().nearest({{"lanes", 4}}).empty());
}

TEST(Space, RefusesAKnobWithNoValuesOrATakenName) {
  Space space = offer().space;
  EXPECT_TRUE(refuses([&] { space.add({.name = "tile", .values = {}}); }, "tile has no values"));
  EXPECT_TRUE(refuses([&] { space.add({.name = "skin", .values = {1}}); }, "called skin"));
}

TEST(Space, ContainsOnlyWholePlansOfItsValuesThatObeyItsRules) {
  const auto [space, guess, reasons] = offer();
  EXPECT_TRUE(space.contains(guess));
  EXPECT_FALSE(space.contains({{"lanes", 8}, {"skin", 0.4}}));
  EXPECT_FALSE(space.contains({{"lanes", 3}, {"skin", 0.4}, {"list", "binned"s}}));
  EXPECT_FALSE(space.contains({{"lanes", 8}, {"skin", 0.4}, {"list", "none"s}}));
}

TEST(Space, PinsWholeAndRealNumbersForEachOther) {
  Proposal proposal = offer();
  proposal.pin({{"skin", 3}, {"lanes", 4.0}});
  EXPECT_EQ(proposal.guess, (Plan{{"lanes", 4}, {"skin", 3.0}, {"list", "binned"s}}));
}

TEST(Space, ABadPinSaysWhatWouldDo) {
  Space space = offer().space;
  EXPECT_TRUE(refuses([&] { space.pin("lane", 4); }, "Did you mean lanes?"));
  EXPECT_TRUE(refuses([&] { space.pin("lanes", 3); }, "one of 1, 2, 4, 8"));
  EXPECT_TRUE(refuses([&] { space.pin("lanes", 2.5); }, "cannot be 2.5"));
  EXPECT_TRUE(refuses([&] { space.pin("list", true); }, "none, binned"));
  for (const Value& bad : {Value(-0.1), Value(std::numeric_limits<double>::infinity()),
                           Value(std::numeric_limits<double>::quiet_NaN()), Value("thick"s)}) {
    EXPECT_TRUE(refuses([&] { space.pin("skin", bad); }, "a number from 0 up"));
  }
}

TEST(Space, APinMovesTheGuessNoFurtherThanItMust) {
  Proposal proposal = offer();
  proposal.pin({{"list", "none"s}});
  EXPECT_EQ(to_string(proposal.guess), "lanes = 2, list = none, skin = 0.4");
  EXPECT_EQ(proposal.reasons.at("list"), "Pinned.");
  EXPECT_EQ(proposal.reasons.at("lanes"), "The nearest to 8 that the pins allow.");
}

TEST(Space, PinsThatLeaveNoPlanNameOnlyTheRuleAtFault) {
  EXPECT_TRUE(refuses(
      [] {
        offer().pin({{"list", "none"s}, {"lanes", 4}});
      },
      "with lanes = 4, list = none: no list needs at most 2 lanes. Pin"));
}

}  // namespace
}  // namespace warpstep::tune
