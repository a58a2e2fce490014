#pragma once

#include "run/settings.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Validates every point of `[scan]`, makes each run in a subfolder and writes points.csv. A run
/// that fails is a row and a warning; it throws RunError if all do, or if the disk or the card
/// fails. With `options.ranks`, the runs are dealt out to them.
Summary run_scan(Settings& settings, const RunOptions& options, Observer& observer);

}  // namespace warpstep::run
