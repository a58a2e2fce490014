#pragma once

#include <array>
#include <cstdint>

#include "core/box.hpp"
#include "run/field.hpp"

namespace warpstep::run {

using Counts = std::array<std::int64_t, 3>;

/// So many along each axis: one number, or a list.
Counts read_counts(const Field& field, int dimensions);

/// `[system] dimensions`.
int read_dimensions(const Field& system, int fallback);

/// `[system] box`: an edge, a list of lengths and then tilts, or a table of them by name.
Box read_box(const Field& field, int dimensions);

/// `[system] periodic`: one flag, or one for each axis. Without the key, `fallback` is used.
std::array<bool, 3> read_periodic(const Field& system, std::array<bool, 3> fallback,
                                  int dimensions);

Box cube(double edge, int dimensions);

/// Refuses `cause` if the box's volume is zero or cannot be represented.
void check_volume(const Box& box, const Field& cause);

}  // namespace warpstep::run
