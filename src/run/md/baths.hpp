#pragma once

#include <string_view>
#include <vector>

#include "md/model.hpp"
#include "run/field.hpp"
#include "run/md/system.hpp"
#include "warpstep/run.hpp"

/// Keys that stages, groups and potentials share.
namespace warpstep::run {

/// How a number is read and its range checked, such as `&Field::positive`.
using ReadNumber = double (Field::*)() const;

/// A number, or `{ from, to }`.
md::Ramp read_ramp(const Field& field, ReadNumber read = &Field::real);

/// "xy" or ["x", "y"]; true is all and false none. In two dimensions z is refused, and is set in
/// the result if x and y both are.
md::Axes read_axes(const Field& field, int dimensions);

/// A number for each type, from one number, a list in the order of the types or a table by name.
std::vector<double> read_by_type(const Field& field, const System& system, ReadNumber read,
                                 Observer& observer);

/// "none", "nose-hoover", "rescaling", "isokinetic", "langevin", "brownian" or "dpd".
std::string_view name_of(md::Thermostat thermostat);

/// Whether it only scales the velocities that there are, and so cannot warm what is at rest.
bool scales_velocities(md::Thermostat thermostat);

/// One of `allowed`, by its name.
md::Thermostat read_thermostat(const Field& field, const std::vector<md::Thermostat>& allowed);

/// From the keys `temperature`, `tau` (100 `dt` by default), `gamma`, `axes` and, for DPD,
/// `cutoff`, which the caller allows. One that this thermostat has no use for draws a warning.
md::Bath read_bath(const Field& table, md::Thermostat thermostat, double dt, const System& system,
                   Observer& observer);

}  // namespace warpstep::run
