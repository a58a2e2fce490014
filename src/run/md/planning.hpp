#pragma once

#include <string_view>

#include "run/node.hpp"
#include "run/settings.hpp"
#include "warpstep/run.hpp"

/// Reports on the plans of a run's first stage. None writes a file.
namespace warpstep::run {

/// `device`, `particles`, and the keys of `describe_proposal`.
Node plan_md(Settings& settings, const RunOptions& options, Observer& observer);

/// The same for a built-in card, which need not be there.
Node plan_md_for(Settings& settings, std::string_view gpu, Observer& observer);

/// The keys of `plan_md`, and `sweep`: as many plans as `seconds` allow, fastest first, each with
/// its `plan` and its `time_us` for a step unless it failed.
Node sweep_md(Settings& settings, double seconds, const RunOptions& options, Observer& observer);

/// Times the first stage once it has warmed up and the tuner has settled, with no help from earlier
/// runs: `steps_per_second`, `plan` and the like.
Node time_md(Settings& settings, double seconds, const RunOptions& options, Observer& observer);

}  // namespace warpstep::run
