#pragma once

#include <cstddef>
#include <vector>

#include "core/vec3.hpp"
#include "md/geometry.hpp"
#include "md/model.hpp"
#include "md/state.hpp"

/// Keeps the frame large enough for open axes, and the coordinates fine enough for the frame. All
/// of it is decided from the state and the stage, so it happens at the same step under every plan.
namespace warpstep::md {

/// What a stage asks of its frame, in internal units.
struct Ranges {
  double max_cutoff = 0;
  // A ramp's larger end sets these two, so that particles can be grown from nothing.
  double widest_cutoff = 0;
  double diameter = 1;  ///< The smallest.
  double dt = 0;
  bool deforms = false;
};

Ranges ranges_of(const State& state, const Stage& stage, const Interactions& interactions);
FrameLimits limits_of(const State& state, const Ranges& ranges);

/// Sets the frame, its centre and the precision for a start, whose positions are in internal units.
/// Throws InputError if the system is too vast for 64 bits.
void choose_frame(State& state, const std::vector<Vec3d>& positions, const Ranges& ranges);

/// Doubles each open edge that the particles or the stage have outgrown, and says whether that or
/// the precision changed. Throws as `choose_frame`, or if the box is too small for the cutoff.
bool refit_frame(State& state, const Ranges& ranges);

/// Whether new ranges leave `refit_frame` nothing to do or to refuse. It reads no particle.
bool frame_suits(const State& state, const Ranges& ranges);

/// From one particle to the nearest image of another, in internal units.
Vec3d separation(const State& state, std::size_t from, std::size_t to);

}  // namespace warpstep::md
