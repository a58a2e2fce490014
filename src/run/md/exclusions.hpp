#pragma once

#include <vector>

#include "run/field.hpp"
#include "run/md/stages.hpp"
#include "run/md/system.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Reads `exclude` and `exclude_pairs` of `[system]` into every stage.
void read_exclusions(const Field& root, const System& system, std::vector<MdStage>& stages,
                     Observer& observer);

}  // namespace warpstep::run
