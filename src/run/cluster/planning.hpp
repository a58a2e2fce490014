#pragma once

#include <string_view>

#include "run/node.hpp"
#include "run/settings.hpp"
#include "warpstep/run.hpp"

/// Reports on the plans of a run's first stage. None writes a file.
namespace warpstep::run {

// These three are described by `Kind`.
Node plan_cluster(Settings& settings, const RunOptions& options, Observer& observer);
Node plan_cluster_for(Settings& settings, std::string_view gpu, Observer& observer);
Node sweep_cluster(Settings& settings, double seconds, const RunOptions& options,
                   Observer& observer);

/// Times the first stage as a first run would take it, tuning included, and then the force on all
/// the bodies at once: `seconds_per_time_unit`, `plan` and the like.
Node time_cluster(Settings& settings, const RunOptions& options, Observer& observer);

}  // namespace warpstep::run
