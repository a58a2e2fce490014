#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "md/reference.hpp"
#include "md/simulation.hpp"
#include "md/systems.hpp"
#include "support/devices.hpp"
#include "support/plans.hpp"

namespace warpstep::test {

/// Takes exactly this many steps.
void run(md::Simulation& simulation, std::int64_t steps, const tune::Plan& plan);
void run(md::Simulation& simulation, std::int64_t steps);

/// For statistics, which are too slow to take everywhere: the best vector target, and the GPU.
std::vector<Setting> fastest_settings();

class OnDevice : public testing::TestWithParam<Setting> {
 protected:
  void SetUp() override { skip_without(GetParam().device); }

  [[nodiscard]] static md::Simulation start(const Configuration& system, const md::Stage& stage) {
    return {system, stage, GetParam().precision, GetParam().device};
  }
  [[nodiscard]] static double by_precision(double mixed, double full) {
    return GetParam().precision == Precision::mixed ? mixed : full;
  }

  /// The forces that the step itself computes, read from the velocities after one step from rest.
  static std::vector<Vec3d> step_forces(Configuration system, md::Stage stage,
                                        const tune::Plan& plan);

  /// Energy, virial tensor and forces, under each plan of `plans_by_knob`.
  static void expect_all_pairs(const Configuration& system, const md::Stage& stage);
  /// What a run now reports, against all pairs at its present positions.
  static void expect_all_pairs_now(md::Simulation& simulation, const md::Stage& stage);
  /// Runs the stage under each plan of `plans_by_knob`, and returns the last run.
  static md::Simulation expect_same_bits(const Configuration& system, const md::Stage& stage);
};

}  // namespace warpstep::test

#define WARPSTEP_ON_SETTINGS(Suite, settings)                      \
  INSTANTIATE_TEST_SUITE_P(Md, Suite, testing::ValuesIn(settings), \
                           testing::PrintToStringParamName())
#define WARPSTEP_ON_EVERY_DEVICE(Suite) WARPSTEP_ON_SETTINGS(Suite, every_setting())
