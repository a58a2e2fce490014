#pragma once

#include <cstddef>
#include <vector>

#include "cluster/snapshot.hpp"

namespace warpstep::cluster {

struct Star {
  std::size_t row;
  double mass;
  Vec3d position, velocity;  ///< From the centre of mass.
  double potential;          ///< Of the other stars, for a unit of mass.
};

/// The stars of a snapshot that are still there, as seen from their centre of mass, so that no
/// digits go to where the cluster is.
struct Stars {
  explicit Stars(const Snapshot& snapshot);

  std::vector<Star> members;
  double mass = 0;
  Vec3d position{}, velocity{};  ///< Of the centre of mass.
  double kinetic_energy = 0;     ///< About it.
  double potential_energy = 0;
};

struct ForceLaw {
  double gravitational_constant = 1;
  double softening = 0;
};

}  // namespace warpstep::cluster
