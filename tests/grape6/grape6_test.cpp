#include <g6lib.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <random>
#include <string>

#include "grape6/caller.hpp"
#include "support/devices.hpp"

namespace warpstep::test {
namespace {

const double not_a_number = std::nan("");

/// Where a cluster is and how large, with G = 1.
struct Scale {
  double length = 1;
  double mass = 1;
  double offset = 0;  ///< In lengths.
  double drift = 0;   ///< In speeds.

  [[nodiscard]] double speed() const { return std::sqrt(mass / length); }
  [[nodiscard]] double time() const { return length / speed(); }
};

const Scale scales[] = {{},
                        {.length = 3.1e16, .mass = 1.3e24},
                        {.length = 1e-20, .mass = 1e-50},
                        {.offset = 1e6},
                        {.offset = -300, .drift = 1e4}};

class Grape6 : public testing::Test, protected Caller {
 protected:
  void SetUp() override { ASSERT_EQ(open(), 0); }
  void TearDown() override {
    unsetenv("SAPPORO_TEST_PARTICLE_MASS");
    close();
  }

  int below(int bound) { return static_cast<int>(random_() % bound); }
  double uniform() { return std::ldexp(static_cast<double>(random_() >> 11), -52) - 1; }
  Triple around(double center, double size) {
    return {center + size * uniform(), center + size * uniform(), center + size * uniform()};
  }

  /// One of a cluster of `count`.
  JParticle star(int id, int count, const Scale& scale = {}, double time = 0) {
    const double drift = scale.drift * scale.speed();
    return {.id = id,
            .mass = scale.mass / count * (1 + uniform() / 2),
            .x = around(scale.offset * scale.length + drift * time, scale.length),
            .v = around(drift, scale.speed()),
            .a2 = around(0, scale.speed() / scale.time()),
            .j6 = around(0, scale.speed() / scale.time() / scale.time()),
            .time = time};
  }
  std::vector<JParticle> cluster(int count, const Scale& scale = {}, double time = 0) {
    std::vector<JParticle> stars(count);
    for (int n = 0; n < count; ++n) stars[n] = star(1000 + 3 * n, count, scale, time);
    return stars;
  }
  /// Points in a cluster, with the ids of its stars.
  std::vector<IParticle> probes(int count, const Scale& scale = {}, double time = 0) {
    std::vector<IParticle> points;
    for (const JParticle& each : cluster(count, scale, time)) {
      points.push_back({each.id, each.x, each.v, scale.length * scale.length});
    }
    return points;
  }
  void expect_plain_sum(int nj, const std::vector<IParticle>& targets, double eps2 = 0) {
    first_half(nj, targets, eps2);
    expect_plain_forces();
  }
  /// The call prints `words`, and the sum then gives NaN and a failure.
  template <class Call>
  void expect_fault(const std::string& words, Call call) {
    testing::internal::CaptureStderr();
    call();
    const std::vector<Result> results = last_half(true, 2);
    const std::string printed = testing::internal::GetCapturedStderr();
    EXPECT_NE(printed.find(words), std::string::npos) << printed;
    EXPECT_EQ(status, -1);
    for (const auto& [acc, jerk, pot, nn] : results) {
      EXPECT_TRUE(std::isnan(acc[0]) && std::isnan(jerk[2]) && std::isnan(pot));
      EXPECT_EQ(nn, -1);
    }
  }

 private:
  std::mt19937_64 random_{1};
};

class Grape6OnGpu : public testing::Test {
  void SetUp() override { skip_without(GpuDevice{0}); }
};

TEST_F(Grape6OnGpu, ACardIsPreferredToTheCpu) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(Caller().open(), 0);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Grape6, NoSourcesGiveNoForceAndNoNeighbor) {
  first_half(0, probes(2));
  EXPECT_EQ(last_half(), std::vector<Result>(2));
  write(0, star(1000, 1));
  first_half(50, probes(1));
  EXPECT_EQ(last_half(), std::vector<Result>(1));
  EXPECT_TRUE(neighbors(0).empty());
  expect_plain_sum(1, {});
}

TEST_F(Grape6, AnyIntIsAnId) {
  const std::vector<int> ids = {INT_MIN, -1, 0, (1 << 24) + 1, INT_MAX - 1, INT_MAX};
  std::vector<IParticle> targets;
  for (const int id : ids) {
    const JParticle each = star(id, 6);
    write(static_cast<int>(targets.size()), each);
    targets.push_back({id, each.x, each.v, 100});
  }
  for (int pipe = 0; pipe < 6; ++pipe) targets.push_back({5, targets[pipe].x, {}, 100});
  expect_plain_sum(6, targets, 1e-2);
  EXPECT_EQ(last_half()[9].nn, (1 << 24) + 1);
  EXPECT_EQ(neighbors(6), ids);
}

TEST_F(Grape6, MoreSourcesAndTargetsThanTheHardwareHeldAreSummed) {
  write_all(cluster(131073));
  set_time(0.0625);
  for (const int ni : {1, 255, 257}) expect_plain_sum(131073, probes(ni), 1e-8);
  const std::vector<int> list = neighbors(256);
  EXPECT_GT(list.size(), 1000U);
  EXPECT_EQ(list, plain_neighbors(256));
}

TEST_F(Grape6, OnlyAFreshTimePredicts) {
  const std::vector<IParticle> origin = {{.id = 9}};
  const auto distance = [&] {
    first_half(1, origin);
    return -1 / last_half()[0].pot;
  };
  write(0, {.mass = 1, .x = {1, 0, 0}, .v = {1, 0, 0}, .time = 2});
  EXPECT_NEAR(distance(), 1, 1e-6);
  set_time(5);
  EXPECT_NEAR(distance(), 4, 4e-6);
  EXPECT_NEAR(distance(), 4, 4e-6);
  write(0, {.mass = 1, .x = {2, 0, 0}, .v = {1, 0, 0}, .time = 4});
  EXPECT_NEAR(distance(), 2, 2e-6);
  set_time(5);
  EXPECT_NEAR(distance(), 3, 3e-6);
}

TEST_F(Grape6, LaterWritesAndTimesDoNotReachASumOrItsLists) {
  write_all(cluster(300));
  set_time(0.25);
  first_half(300, probes(8));
  write_all(cluster(400));
  set_time(0.5);
  expect_plain_forces();
  EXPECT_EQ(neighbors(3), plain_neighbors(3));
}

TEST_F(Grape6, AListTooLongForItsArrayIsCutAndReported) {
  for (int n = 0; n < 4; ++n) write(n, {.id = 10 - n, .mass = 1, .x = {1.0 + n, 0, 0}});
  first_half(4, {{.h2 = 9}}, 100);
  int device = 0, pipe = 0, room = 2, length = 0;
  std::vector<int> list(4);
  EXPECT_EQ(g6_get_neighbour_list_(&device, &pipe, &room, &length, list.data()), 1);
  EXPECT_EQ(length, 3);
  EXPECT_EQ(list, (std::vector{8, 9, 0, 0}));
  room = 3;
  EXPECT_EQ(g6_get_neighbour_list_(&device, &pipe, &room, &length, list.data()), 1);
  EXPECT_EQ(list, (std::vector{8, 9, 10, 0}));
  pipe = 1;
  EXPECT_EQ(g6_get_neighbour_list_(&device, &pipe, &room, &length, list.data()), -1);
  EXPECT_EQ(length, 0);
}

TEST_F(Grape6, MasslessParticlesChangeNoBit) {
  const std::vector<JParticle> stars = cluster(200);
  const std::vector<IParticle> targets = probes(40);
  write_all(stars);
  first_half(200, targets);
  const std::vector<Result> alone = last_half();
  close();
  open();
  for (int n = 0; n < 200; ++n) {
    write(2 * n, {.id = n, .x = n == 0 ? Triple{not_a_number, 1e30, 0} : targets[n % 40].x});
    write(2 * n + 1, stars[n]);
  }
  first_half(400, targets);
  EXPECT_EQ(last_half(), alone);
  EXPECT_EQ(neighbors(1), plain_neighbors(1));
}

TEST_F(Grape6, AnyMassIsASourceUnlessAThresholdIsSet) {
  write_all(cluster(20));
  write(20, {.id = 1, .mass = 1e-20, .x = {1e-9, 0, 0}});
  write(21, {.id = 2, .mass = 1e-60, .x = {0, 1e-10, 0}});
  expect_plain_sum(21, {{}});
  EXPECT_EQ(last_half()[0].nn, 1);
  expect_plain_sum(22, {{}});
  EXPECT_EQ(last_half()[0].nn, 2);

  setenv("SAPPORO_TEST_PARTICLE_MASS", " 1e-20", 1);
  test_particle_mass = 1e-20;
  ASSERT_EQ(open(), 0);
  expect_plain_sum(22, {{}});
  EXPECT_GE(last_half()[0].nn, 1000);
}

TEST_F(Grape6, EachReloadIsAccurateWhateverItsUnitsAndPlace) {
  for (const Scale& before : scales) {
    for (const Scale& after : scales) {
      for (const Scale& scale : {before, after}) {
        const int count = 1 + below(200);
        const double start = 1000 * scale.time(), now = start + scale.time() / 16;
        write_all(cluster(count, scale, start));
        set_time(now);
        ASSERT_NO_FATAL_FAILURE(expect_plain_sum(count, probes(30, scale, now)));
      }
    }
  }
}

TEST_F(Grape6, AClusterThatGathersSpeedStarByStarStaysAccurate) {
  // Every star falls alike, so a frame that kept its first velocity would lose the differences.
  constexpr double fall = 1e6;
  const auto falling = [&](int n, double time) {
    JParticle each = star(n, 64, {.offset = fall * time * time / 2}, time);
    each.v = around(fall * time, 1);
    each.a2.fill(fall / 2);
    return each;
  };
  for (int n = 0; n < 64; ++n) write(n, falling(n, 0));
  for (int step = 0; step < 256; ++step) {
    const JParticle active = falling(step % 64, step / 1024.0);
    set_time(active.time);
    ASSERT_NO_FATAL_FAILURE(expect_plain_sum(64, {{active.id, active.x, active.v}}));
    write(active.id, active);
  }
}

TEST_F(Grape6, DistancesBeyondSinglePrecisionAreSummedInDouble) {
  write_all(cluster(50));
  write(0, {.id = 1, .mass = 0.02});
  expect_plain_sum(50, probes(3));
  expect_plain_sum(50, {{.x = {1e-16, 0, 0}, .v = {0, 1, 0}}});
  write_all(cluster(50));
  expect_plain_sum(50, probes(3));
  first_half(50, {{.x = {1e25, 0, 0}, .v = {0, 1, 0}}});
  expect_plain_forces(false);
  write_all(cluster(50));
  expect_plain_sum(50, probes(3));
  first_half(50, probes(3), 1e50);
  expect_plain_forces(false);
}

TEST_F(Grape6, AnyOrderOfCallsMatchesThePlainModel) {
  for (int round = 0; round < 60; ++round) {
    const Scale& scale = scales[round % 4];
    const int most = 2 + below(round % 3 == 0 ? 600 : 12);
    int nj = most;
    const auto some_time = [&] { return scale.time() * below(8) / 16; };
    close();
    open();
    for (int call = 0; call < 200; ++call) {
      SCOPED_TRACE("round " + std::to_string(round) + ", call " + std::to_string(call));
      const int choice = below(20);
      if (choice < 7) {
        for (int count = choice == 0 ? most : 1 + below(3); count > 0; --count) {
          JParticle each = star(1000 + 3 * below(most), most, scale, some_time());
          if (below(4) == 0) each.mass = 0;
          write(below(most), each);
        }
      } else if (choice < 10) {
        set_time(some_time());
      } else if (choice < 12) {
        nj = below(most + 3);
      } else if (choice == 12) {
        if (below(8) == 0) open();
      } else {
        const int ni = 1 + below(below(10) == 0 ? 300 : 5);
        first_half(nj, probes(ni, scale), below(2) * 1e-4 * scale.length * scale.length);
        if (below(4) == 0) continue;
        ASSERT_NO_FATAL_FAILURE(expect_plain_forces(below(2) == 0));
        const int pipe = below(ni);
        ASSERT_EQ(neighbors(pipe), plain_neighbors(pipe));
      }
    }
  }
}

TEST_F(Grape6, ARankWithNoDeviceOfItsOwnIsToldAndSharesOne) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(open(get_device_count()), -1);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("device 0 is used"), std::string::npos);
  write_all(cluster(10));
  expect_plain_sum(10, probes(10));
}

TEST_F(Grape6, ARefusedParticleSpoilsEverySumOverItUntilItIsWrittenAgain) {
  write_all(cluster(10));
  EXPECT_EQ(write(-1, star(1, 10)), -1);
  expect_plain_sum(10, probes(2));
  for (const JParticle& bad : {JParticle{.mass = -1}, JParticle{.mass = not_a_number},
                               JParticle{.mass = 1, .v = {0, not_a_number, 0}}}) {
    expect_fault("address 7", [&] {
      EXPECT_EQ(write(7, bad), -1);
      first_half(10, probes(2));
    });
    expect_plain_sum(7, probes(2));
    write(7, star(1, 10));
    expect_plain_sum(10, probes(2));
  }
}

TEST_F(Grape6, AFaultIsPrintedAndGivesNaN) {
  write_all(cluster(10));
  expect_fault("was not called", [] {});
  expect_fault("nj = -1", [&] { first_half(-1, probes(2)); });
  expect_fault("eps2 = -1", [&] { first_half(10, probes(2), -1); });
  expect_fault("ni = 2", [&] { first_half(10, probes(1)); });
  expect_fault("g6_set_ti_", [&] {
    set_time(not_a_number);
    first_half(10, probes(2));
  });
  set_time(0);
  expect_plain_sum(10, probes(2));
  expect_fault("SAPPORO_TEST_PARTICLE_MASS=1,5", [&] {
    setenv("SAPPORO_TEST_PARTICLE_MASS", "1,5", 1);
    EXPECT_EQ(open(), -1);
    first_half(10, probes(2));
  });
  expect_fault("g6_open_", [&] {
    close();
    first_half(10, probes(2));
  });
}

TEST_F(Grape6, ATargetWithNoFiniteForceIsPrintedAndSpoilsNoOther) {
  const std::vector<JParticle> stars = cluster(10);
  write_all(stars);
  first_half(10, {{.x = {not_a_number, 0, 0}}, {.x = stars[4].x}, {}});
  testing::internal::CaptureStderr();
  const std::vector<Result> results = last_half();
  EXPECT_NE(testing::internal::GetCapturedStderr().find("not finite"), std::string::npos);
  EXPECT_TRUE(std::isnan(results[0].pot));
  EXPECT_FALSE(std::isfinite(results[1].pot));
  EXPECT_NEAR(results[2].pot, plain_force(2).pot, 1e-5);
}

}  // namespace
}  // namespace warpstep::test
