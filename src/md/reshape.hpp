#pragma once

#include "core/box.hpp"
#include "md/geometry.hpp"
#include "md/model.hpp"
#include "md/state.hpp"

/// Changes of the box. Coordinates are fractions of it, so the particles come along by themselves.
namespace warpstep::md {

Box reshaped(const Box& box, const Reshape& change);

/// The same lattice of images, by edges that lean as little as they can.
Box upright(const Box& box);

/// The frame that goes with another box, in internal units.
Box frame_for(const State& state, const Box& box);
/// Sets the frame, and the box to match.
void set_frame(State& state, const Edges& frame);

/// Takes the frame to `upright` by an exact map of the coordinates and images, so that no particle
/// moves. Throws InputError if an image count would overflow.
void flip_tilts(State& state);

Edges goal_of(const State& state);
void set_goal(State& state, const Edges& goal);

}  // namespace warpstep::md
