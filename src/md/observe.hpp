#pragma once

#include "md/engine.hpp"
#include "md/observables.hpp"
#include "md/roles.hpp"

namespace warpstep::md {

/// From an engine's exact sums to the log's numbers. Of the setting's state, only the system as a
/// whole need be up to date.
Observables observe(const Measurement& measurement, const Setting& setting, const Freedom& freedom);

}  // namespace warpstep::md
