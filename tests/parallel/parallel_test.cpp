#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <variant>

#include "parallel/all_gather.hpp"
#include "parallel/crew.hpp"
#include "parallel/equal_share.hpp"
#include "support/thread_ranks.hpp"

namespace warpstep::parallel {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct Parcel {
  std::string name;
  std::vector<std::vector<double>> rows;
  std::map<std::string, std::variant<bool, std::string>> knobs;
  std::optional<std::string> note;

  bool operator==(const Parcel&) const = default;
};

auto fields(Parcel& parcel) {
  auto& [name, rows, knobs, note] = parcel;
  return std::tie(name, rows, knobs, note);
}

TEST(AllGather, FillsEveryRankInOneRoundOrInSeveral) {
  for (const int size : {1, 3, 16, 37}) {
    test::on_ranks(size, [](Communicator& ranks) {
      for (const std::size_t count : {0, 2, 100}) {
        std::vector<std::size_t> items(count), expected(count);
        std::iota(expected.begin(), expected.end(), 1);
        const auto [first, end] = equal_share(count, ranks.rank(), ranks.size());
        for (std::size_t item = first; item < end; ++item) items[item] = item + 1;
        all_gather(ranks, items.data(), count, sizeof(std::size_t));
        EXPECT_EQ(items, expected);
      }
    });
  }
}

TEST(Message, GivesBackWhatWasPut) {
  EXPECT_TRUE(rc::check([](const std::string& name, const std::vector<std::vector<double>>& rows,
                           bool flag) {
    const Parcel parcel{
        name, rows, {{"a", flag}, {name + "b", name}}, flag ? std::optional(name) : std::nullopt};
    Message message = Message::of(7, std::vector{parcel, Parcel{}}, 2.5);
    RC_ASSERT(message.take<int>() == 7);
    RC_ASSERT((message.take<std::vector<Parcel>>() == std::vector{parcel, Parcel{}}));
    RC_ASSERT(message.take<double>() == 2.5);
    RC_ASSERT_THROWS(message.take<char>());
  }));
}

TEST(Ranks, HearBroadcastsOnEitherSideOfAnEnvelopesSize) {
  test::on_ranks(3, [](Communicator& ranks) {
    for (const std::size_t size : {0, 239, 240, 241, 5000}) {
      Message message = Message::of(std::string(ranks.leads() ? size : 3, 'x'));
      ranks.broadcast(message);
      EXPECT_EQ(message.take<std::string>(), std::string(size, 'x'));
    }
  });
}

/// Adds its rank to a sum, or fails if that is the one named.
class Adder final : public Servant {
 public:
  explicit Adder(Communicator& ranks) : ranks_(ranks) {}
  void obey(Message& order) override {
    if (order.take<int>() == ranks_.rank()) throw RunError("No memory.");
    ranks_.reduce(ranks_.rank(), Reduction::sum);
  }

 private:
  Communicator& ranks_;
};

TEST(Ranks, AFollowersErrorReachesALeaderThatIsWaiting) {
  const auto hire = [](Communicator& ranks, Trade /*trade*/) {
    return std::make_unique<Adder>(ranks);
  };
  test::with_followers(4, hire, [](Communicator& ranks) {
    Crew crew(ranks, Trade::md);
    const auto add = [&](int failing) {
      return crew.order(Message::of(failing), [&] { return ranks.reduce(0, Reduction::sum); });
    };
    EXPECT_EQ(add(0), 6);
    EXPECT_THAT([&] { add(2); }, ThrowsMessage<RankFailure>(HasSubstr("On rank 2: No memory.")));
    EXPECT_TRUE(ranks.broken());
  });
}

TEST(Ranks, WhatIsUnderWayWhenARankFailsMayFinishBeforeItsMemoryIsFreed) {
  struct Slow final : Transfer {
    const Communicator* ranks = nullptr;
    int polls_left = 3;  ///< Once the failure is known.

    bool done() override { return ranks->broken() && --polls_left == 0; }
  } slow;
  test::on_ranks(2, [&](Communicator& ranks) {
    if (!ranks.leads()) throw RunError("No memory.");
    slow.ranks = &ranks;
    EXPECT_THROW(ranks.wait(slow), RankFailure);
  });
  EXPECT_EQ(slow.polls_left, 0);
}

TEST(Ranks, TheLeaderHearsEveryFollowersWishes) {
  test::on_ranks(3, [](Communicator& ranks) {
    if (!ranks.leads()) ranks.watch([&] { return Wishes{ranks.rank() == 1, ranks.rank()}; });
    while (ranks.leads() && ranks.heard() != Wishes{true, 3}) EXPECT_FALSE(ranks.sender());
    EXPECT_EQ(ranks.reduce(1, Reduction::sum), 3);
  });
}

}  // namespace
}  // namespace warpstep::parallel
