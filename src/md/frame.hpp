#pragma once

#include <cstddef>
#include <vector>

#include "core/vec3.hpp"
#include "md/model.hpp"
#include "md/state.hpp"

/// Keeps the frame large enough for open axes, and the coordinates fine enough for the frame. All
/// of it is decided from the state and the stage, so it happens at the same step under every plan.
namespace warpstep::md {

/// Sets the frame, its centre and the precision for a start, whose positions are in internal units.
/// Throws InputError if the box is too small for the cutoff, or too vast for 64 bits.
void choose_frame(State& state, const std::vector<Vec3d>& positions, const Stage& stage);

/// Doubles each open edge that the particles or the stage have outgrown. Throws as `choose_frame`.
void refit_frame(State& state, const Stage& stage);

/// From one particle to the nearest image of another, in internal units.
Vec3d separation(const State& state, std::size_t from, std::size_t to);

}  // namespace warpstep::md
