#pragma once

#include "run/settings.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Validates the settings, takes the cluster through its stages and writes the output folder.
Summary run_cluster(Settings& settings, const RunOptions& options, Observer& observer);

}  // namespace warpstep::run
