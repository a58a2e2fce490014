#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warpstep/tune/space.hpp"

namespace warpstep::tune {

/// A space in which every plan has been timed. A combination with no row lies outside it.
struct MeasuredSpace {
  struct Row {
    std::vector<Value> values;   ///< One for each knob; a knob's are all of one type.
    std::optional<double> time;  ///< In any unit; nothing if the plan failed.
  };

  std::vector<std::string> knobs;
  std::vector<Row> rows;
};

struct Replay {
  double ratio = 0;      ///< The mean over seeds of the best time found over `best_time`.
  double best_time = 0;  ///< In the whole space.
  /// For each seed. One that met only failures counts as having found the slowest plan.
  std::vector<double> ratios;
};

/// Runs the search, with no first guess, for `evaluations` look-ups with each of the seeds 0 to
/// `seeds` - 1. A failed plan costs an evaluation. Throws InputError if a count is not positive, no
/// plan ran, a time is not positive, or a row is ragged or repeats another.
Replay replay(const MeasuredSpace& measured, int evaluations, int seeds);

}  // namespace warpstep::tune
