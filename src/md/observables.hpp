#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/box.hpp"
#include "core/vec3.hpp"
#include "md/model.hpp"

namespace warpstep::md {

/// Totals for the system at one instant, in the user's units.
struct Observables {
  double potential_energy = 0;  ///< The sum of the five below.
  double pair_energy = 0;       ///< With the tail.
  double bond_energy = 0, angle_energy = 0, dihedral_energy = 0;
  double external_energy = 0;
  double kinetic_energy = 0;  ///< Of peculiar velocities, under shear.
  /// The total energy, plus what the baths have taken, plus the barostat's terms. Nothing where the
  /// method has no such quantity, or where the stage does work on the system.
  std::optional<double> conserved_energy;

  double virial = 0;  ///< The sum of r.f over pairs and links, with the tail.
  double pressure = 0;
  std::array<double, 6> pressure_tensor{};  ///< xx, yy, zz, xy, xz, yz.
  double temperature = 0;
  std::int64_t degrees_of_freedom = 0;
  double volume = 0;
  Box box;

  std::vector<double> group_temperatures;  ///< For `Stage::group_baths`, on each one's axes.
  std::vector<Vec3d> wall_forces;          ///< On each wall, in the order of the externals.
  std::optional<double> max_force;         ///< Under FIRE.
  std::optional<double> swap_acceptance;   ///< Since the stage began.

  bool operator==(const Observables&) const = default;
};

/// Whether the stage has a `conserved_energy`.
bool conserves_energy(const Stage& stage);

}  // namespace warpstep::md
