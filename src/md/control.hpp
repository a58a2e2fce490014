#pragma once

#include <array>
#include <cstdint>

#include "core/vec3.hpp"
#include "md/model.hpp"

namespace warpstep::md {

struct BathState {
  double friction = 0;   ///< Nosé-Hoover's.
  double rescaling = 0;  ///< The velocities' factor that the next kick owes, less one.
  double heat = 0;       ///< The energy that the bath has taken since the stage began.
};

struct PistonState {
  Vec3d strain_rate{};  ///< For each axis.
  Vec3d rescaling{};    ///< As `BathState::rescaling`, for the last change of the box.
};

struct FireState {
  double dt = 0;
  double mixing = 0;    ///< The share of the velocity that is turned towards the force.
  double steering = 0;  ///< That share, times |v| / |f|.
  double retreat = 0;   ///< If not zero, the next step undoes a move of this duration.
  double downhill = 0;  ///< Steps since the last retreat.
};

/// What the methods carry from step to step for the system as a whole, in internal units. It is
/// doubles throughout, and is hashed and stored as such.
struct Control {
  std::array<BathState, max_baths> baths{};
  PistonState piston{};
  FireState fire{};
  Vec3d drift{};  ///< The velocity that the next kick takes from every mobile particle.
};

}  // namespace warpstep::md
