#pragma once

#include "io/body_file.hpp"
#include "run/field.hpp"
#include "run/gravity/units.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// Nothing is ever converted, so this warns where a header's units are not those of the run.
void compare_units(const io::BodyFile& file, const Units& units, Observer& observer);

/// Refuses `angles`, which is worth `radians`, if the header names the other unit.
void compare_angles(const io::BodyFile& file, const Field& angles, double radians);

}  // namespace warpstep::run
