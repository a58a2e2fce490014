// Which rank keeps a system, and which systems are lent.

#include "ensemble/balance.hpp"

#include <algorithm>
#include <random>

#include "ensemble/on_device.hpp"

namespace warpstep::ensemble::test {
namespace {

using Running = std::vector<std::int64_t>;

TEST(Homes, EachRunOfSystemsHasOneOnEveryRank) {
  for (const int ranks : {1, 2, 3, 8, 1000}) {
    for (const std::size_t run : {0, 1, 77, 2'000'000}) {
      Running systems(ranks);
      for (int place = 0; place < ranks; ++place) ++systems.at(home_of(run * ranks + place, ranks));
      EXPECT_EQ(systems, Running(ranks, 1));
    }
  }
}

TEST(Homes, APointOfAGridIsSpreadOverTheRanks) {
  for (const std::size_t points : {2, 16, 48, 128}) {
    Running systems(16);
    for (std::size_t copy = 0; copy < 1600; ++copy) ++systems[home_of(copy * points, 16)];
    EXPECT_FALSE(is_uneven(systems)) << points;
  }
}

TEST(Loans, AreNotMadeWhereNothingIsGained) {
  for (const Running& running : {Running{0, 0}, {5}, {0, 1, 0, 1}, {4, 3, 4}}) {
    EXPECT_FALSE(is_uneven(running));
    EXPECT_TRUE(even_out(running).empty());
  }
  EXPECT_FALSE(is_uneven(Running{1000, 900}));
  EXPECT_TRUE(is_uneven(Running{0, 2}));
}

TEST(Loans, LeaveTheRanksWithinOneSystemAndAreFewerThanThey) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    Running before(1 + trial % 17);
    for (std::int64_t& systems : before) systems = static_cast<int>(random() % (2 + trial % 50));
    const std::vector<Lending> loans = even_out(before);
    Running after = before;
    for (const auto& [from, to, systems] : loans) {
      EXPECT_LE(after[from], before[from]);
      after[from] -= systems;
      after[to] += systems;
    }
    EXPECT_LT(loans.size(), before.size());
    EXPECT_LE(std::ranges::max(after) - std::ranges::min(after), 1);
  }
}

WARPSTEP_ON_EVERY_DEVICE(Shifts);

TEST_P(Shifts, AlwaysMakeProgressAndEndOnArrival) {
  const Ensemble ensemble = ensemble_of({drawn_system(1, 3), drawn_system(2, 2)});
  Simulation simulation(ensemble, wh(0.1, 100), GetParam());
  tune::Plan plan = simulation.proposal().guess;
  plan["compact_every"] = std::int64_t{16};
  Shift shift;
  EXPECT_EQ(shift.work(simulation, 0, plan), 32);
  EXPECT_GT(shift.work(simulation, 1e6, plan), 1900);
  EXPECT_TRUE(simulation.arrived());
  EXPECT_EQ(shift.work(simulation, 1e6, plan), 0);
}

}  // namespace
}  // namespace warpstep::ensemble::test
