#pragma once

#include <string>
#include <vector>

#include "ensemble/model.hpp"
#include "run/field.hpp"
#include "run/timeline.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

struct EnsembleStage {
  Field table;        ///< For refusals.
  std::string label;  ///< Its name, or its number from 0.
  ensemble::Stage physics{};
  /// Systems have their own clocks, so these count from the start of the stage.
  Intervals intervals{};
  bool snapshots = false;  ///< Whether frames go into a table too.
};

/// `[[stage]]`, `[stop]`, and the keys of `[output]` that a stage may override. There is at least
/// one stage.
std::vector<EnsembleStage> read_ensemble_stages(const Field& root, Observer& observer);

}  // namespace warpstep::run
