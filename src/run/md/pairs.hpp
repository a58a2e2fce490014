#pragma once

#include <filesystem>
#include <vector>

#include "run/field.hpp"
#include "run/md/stages.hpp"
#include "run/md/system.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Reads `[[pair]]` and gives each stage its interactions. In every stage, each pair of types is
/// then covered and each cutoff fits the system's box. Paths start from `base`.
void read_pairs(const Field& root, const System& system, const std::filesystem::path& base,
                std::vector<MdStage>& stages, Observer& observer);

}  // namespace warpstep::run
