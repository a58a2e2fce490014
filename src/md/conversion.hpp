#pragma once

#include <string>
#include <vector>

#include "core/configuration.hpp"
#include "md/model.hpp"
#include "md/state.hpp"

/// The boundary between the user's positions and units and the exact state.
namespace warpstep::md {

/// Chooses units and a frame for the first stage, and rounds the start to them.
State to_state(const Configuration& start, const Stage& stage, Precision precision);

/// `velocities` are in internal units, synchronised with the state's positions.
Configuration to_configuration(const State& state, std::vector<Vec3d> velocities,
                               const std::vector<std::string>& type_names);

}  // namespace warpstep::md
