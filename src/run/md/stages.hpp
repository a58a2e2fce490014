#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "md/model.hpp"
#include "run/field.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Intervals in steps.
struct Schedule {
  std::int64_t log_every = 100;  ///< Zero logs only the ends of stages.
  std::int64_t frames_every = 0;
  bool xyz = false;  ///< Extended XYZ beside the GSD files.
};

struct MdStage {
  std::string label;  ///< Its name, or its number from 0.
  md::Stage physics;
  Schedule schedule;
  std::int64_t first_step = 0;
  double first_time = 0;

  [[nodiscard]] std::int64_t last_step() const { return first_step + physics.steps; }
  [[nodiscard]] double time_at(std::int64_t step) const {
    return first_time + static_cast<double>(step - first_step) * physics.dt;
  }
};

/// `[[stage]]` and the intervals of `[output]`. There is at least one stage, with no pairs yet.
std::vector<MdStage> read_stages(const Field& root, std::int64_t first_step, Observer& observer);

}  // namespace warpstep::run
