#pragma once

#include "md/model.hpp"

/// What particles add up for the log, beyond the pairs and the kinetic tensor.
namespace warpstep::md::look_sum {

inline constexpr int link_energy = 0;  ///< Of bonds, angles and dihedrals.
inline constexpr int link_virial = link_energy + 3;
inline constexpr int external_energy = link_virial + 6;
inline constexpr int bath_kinetic = external_energy + 1;     ///< m v^2, on each bath's axes.
inline constexpr int wall_force = bath_kinetic + max_baths;  ///< Three for each wall.
inline constexpr int count = wall_force + 3 * max_walls;

}  // namespace warpstep::md::look_sum
