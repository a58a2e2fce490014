#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "md/reference.hpp"
#include "md/simulation.hpp"
#include "md/systems.hpp"

namespace warpstep::test {

/// Where and how a test runs.
struct Setting {
  md::Device device;
  md::Precision precision;
};

/// Every vector target of this processor, in both precisions.
std::vector<Setting> cpu_settings();
/// Those, and the GPU in both precisions.
std::vector<Setting> every_setting();
std::string name_of(const Setting& setting);
inline std::ostream& operator<<(std::ostream& out, const Setting& setting) {
  return out << name_of(setting);
}

/// The guess, and then the guess with each value of each knob in turn.
std::vector<tune::Plan> plans_by_knob(const md::Simulation& simulation);
/// Every knob drawn at random.
tune::Plan drawn_plan(const tune::Space& space, std::uint64_t seed);

/// Takes exactly this many steps.
void run(md::Simulation& simulation, std::int64_t steps, const tune::Plan& plan);
void run(md::Simulation& simulation, std::int64_t steps);

/// Skips on the GPU where there is none, or fails under WARPSTEP_REQUIRE_GPU=1.
class OnDevice : public testing::TestWithParam<Setting> {
 protected:
  void SetUp() override;

  [[nodiscard]] static md::Simulation start(const Configuration& system, const md::Stage& stage) {
    return {system, stage, GetParam().precision, GetParam().device};
  }
  [[nodiscard]] static double by_precision(double mixed, double full) {
    return GetParam().precision == md::Precision::mixed ? mixed : full;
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
