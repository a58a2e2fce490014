#pragma once

#include "md/model.hpp"
#include "run/field.hpp"
#include "run/md/system.hpp"
#include "warpstep/run.hpp"

/// The keys of a stage that change its box.
namespace warpstep::run {

/// `box`, `density` and `strain`, into the stage's `jump` and `box_ramp`. A plain value or a `from`
/// is set at once, and a `to` is reached at the stage's end.
void read_reshapes(const Field& table, const System& system, md::Stage& stage);

/// `pressure`, `couple` and `tau_p`.
md::Barostat read_barostat(const Field& table, const Box& box, double dt, Observer& observer);

double read_shear_rate(const Field& field, const Box& box);

}  // namespace warpstep::run
