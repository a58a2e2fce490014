#pragma once

#include <vector>

#include "run/field.hpp"
#include "run/md/stages.hpp"
#include "run/md/system.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Reads `[[external]]`: walls, fields, tethers and self-propulsion. The groups are read already,
/// and it may add some.
void read_externals(const Field& root, const System& system, std::vector<MdStage>& stages,
                    Observer& observer);

}  // namespace warpstep::run
