#pragma once

#include <array>

#include "core/box.hpp"
#include "run/field.hpp"

namespace warpstep::run {

/// `[system] box`: an edge, a list of lengths and then tilts, or a table of them by name.
Box read_box(const Field& field, int dimensions);

/// `[system] periodic`: one flag, or one for each axis. Without the key, `fallback` is used.
std::array<bool, 3> read_periodic(const Field& system, std::array<bool, 3> fallback,
                                  int dimensions);

/// Refuses `cause` if the box's volume is zero or cannot be represented.
void check_volume(const Box& box, const Field& cause);

}  // namespace warpstep::run
