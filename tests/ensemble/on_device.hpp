#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <vector>

#include "ensemble/systems.hpp"
#include "support/devices.hpp"

namespace warpstep::ensemble::test {

inline constexpr double pi = std::numbers::pi;

/// Runs on every vector target and on the GPU.
class OnDevice : public testing::TestWithParam<Device> {
 public:
  void SetUp() override { warpstep::test::skip_without(GetParam()); }

  static Outcome run(const Ensemble& ensemble, const Stage& stage) {
    Simulation simulation(ensemble, stage, GetParam());
    finish(simulation);
    return outcome_of(simulation);
  }
  static Outcome run(const Bodies& system, const Stage& stage) {
    return run(ensemble_of({system}), stage);
  }
};

inline Stage wh(double dt, double duration) {
  Stage stage;
  stage.dt.value = dt;
  stage.duration.value = duration;
  return stage;
}

/// Adaptive if `dt` is zero.
inline Stage hermite(double dt, double duration) {
  Stage stage = wh(dt, duration);
  stage.method = Method::hermite;
  return stage;
}

inline Stage radau(double duration) {
  Stage stage = wh(0, duration);
  stage.method = Method::radau;
  return stage;
}

inline std::vector<Stage> every_method(double dt, double duration) {
  return {wh(dt, duration), hermite(dt, duration), hermite(0, duration), radau(duration)};
}

inline testing::Message describe_method(const Stage& stage) {
  return testing::Message() << "method " << static_cast<int>(stage.method) << ", dt "
                            << stage.dt.value;
}

inline void expect_same(const Bodies& a, const Bodies& b) {
  EXPECT_TRUE(a.masses == b.masses && a.positions == b.positions && a.velocities == b.velocities)
      << "apart by " << distance_between(a, b);
}

}  // namespace warpstep::ensemble::test

#define WARPSTEP_ON_EVERY_DEVICE(suite)                                                        \
  using suite = OnDevice; /* NOLINT(bugprone-macro-parentheses) */                             \
  INSTANTIATE_TEST_SUITE_P(Ensemble, suite, testing::ValuesIn(warpstep::test::every_device()), \
                           [](const auto& each) { return warpstep::test::name_of(each.param); })
