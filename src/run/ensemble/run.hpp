#pragma once

#include <string_view>

#include "run/node.hpp"
#include "run/settings.hpp"
#include "warpstep/run.hpp"

/// The members of `Kind` for ensembles, and their benchmark.
namespace warpstep::run {

Summary run_ensemble(Settings& settings, const RunOptions& options, Observer& observer);
Node plan_ensemble(Settings& settings, const RunOptions& options, Observer& observer);
Node plan_ensemble_for(Settings& settings, std::string_view gpu, Observer& observer);
Node sweep_ensemble(Settings& settings, double seconds, const RunOptions& options,
                    Observer& observer);

/// Times the first stage once the tuner has settled, with no help from earlier runs:
/// `system_steps_per_second`, `energy_error`, `plan` and the like.
Node time_ensemble(Settings& settings, double seconds, const RunOptions& options,
                   Observer& observer);

}  // namespace warpstep::run
