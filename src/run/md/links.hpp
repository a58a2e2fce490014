#pragma once

#include <vector>

#include "run/field.hpp"
#include "run/md/stages.hpp"
#include "run/md/system.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Whether the start is a GSD file that the run file takes for its particles alone: it has no
/// table for links, and excludes nothing.
bool ignores_links(const Field& root, const System& system);

/// Reads `[[bond]]`, `[[angle]]` and `[[dihedral]]`. In every stage, each type that a link has is
/// then covered.
void read_links(const Field& root, const System& system, std::vector<MdStage>& stages,
                Observer& observer);

}  // namespace warpstep::run
