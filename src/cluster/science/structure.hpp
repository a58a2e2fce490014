#pragma once

#include <span>
#include <vector>

#include "cluster/science/binaries.hpp"
#include "cluster/science/stars.hpp"

namespace warpstep::cluster {

/// The shape of a cluster. What has no meaning for so few stars is zero.
struct Structure {
  double virial_ratio = 0;  ///< K / |U|, with K about the centre of mass and U mutual.
  /// The mean position, weighted by local density (Casertano and Hut, ApJ 298, 80, 1985), in the
  /// user's frame. Up to six stars have no local density, and are weighted by mass.
  Vec3d center{};
  double core_radius = 0;  ///< The rms distance from it, weighted by the density squared.
  /// For each fraction, the least radius about the centre that holds so much of the mass.
  std::vector<double> lagrangian_radii{};
  /// Of the stars too slow to leave the potential of all the others, fields aside.
  double bound_mass = 0;
  /// kT: two thirds of the mean kinetic energy of single stars and of binaries as wholes.
  double thermal_energy = 0;
  std::vector<Binary> binaries{};  ///< Hardest first.
};

/// Takes N log N.
Structure measure_structure(const Stars& stars, const ForceLaw& law,
                            std::span<const double> mass_fractions);

}  // namespace warpstep::cluster
