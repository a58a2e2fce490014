#pragma once

#include <string_view>

#include "run/node.hpp"
#include "run/settings.hpp"
#include "warpstep/run.hpp"

/// Reports on the plans of a run's first stage. None writes a file.
namespace warpstep::run {

// These three are described by `Kind`. A unit of work is a step.
Node plan_md(Settings& settings, const RunOptions& options, Observer& observer);
Node plan_md_for(Settings& settings, std::string_view gpu, Observer& observer);
Node sweep_md(Settings& settings, double seconds, const RunOptions& options, Observer& observer);

/// Times the first stage once it has warmed up and the tuner has settled, with no help from earlier
/// runs: `steps_per_second`, `plan` and the like.
Node time_md(Settings& settings, double seconds, const RunOptions& options, Observer& observer);

}  // namespace warpstep::run
