#pragma once

#include "core/box.hpp"
#include "run/md/stages.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// A wall has no periodic images, so a particle that crosses a face within its range gains energy
/// from nowhere. Warns where that can happen in `box`, and throws InputError for a barostat that
/// would move such a face.
void check_wall_seams(const std::vector<MdStage>& stages, const Box& box, Observer& observer);

}  // namespace warpstep::run
