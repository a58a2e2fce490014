#pragma once

#include <memory>
#include <string_view>

#include "parallel/crew.hpp"
#include "run/devices.hpp"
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

/// A follower's part in `run_ensemble`.
std::unique_ptr<parallel::Servant> serve_ensemble(const ChosenDevice& device);

/// Times the first stage once the tuner has settled, with no help from earlier runs:
/// `system_steps_per_second`, `energy_error`, `plan` and the like.
Node time_ensemble(Settings& settings, double seconds, const RunOptions& options,
                   Observer& observer);

}  // namespace warpstep::run
