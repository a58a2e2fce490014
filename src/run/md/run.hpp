#pragma once

#include "run/settings.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Validates the settings, takes the system through its stages and writes the output folder.
Summary run_md(Settings& settings, const RunOptions& options, Observer& observer);

}  // namespace warpstep::run
