#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "md/control.hpp"
#include "md/geometry.hpp"
#include "md/methods/thermostat.hpp"

namespace warpstep::md {

/// Pistons for the logarithms of the box's lengths (Martyna, Tobias and Klein, J. Chem. Phys. 101,
/// 4177, 1994), in internal units. A step is three exact flows, so it is symplectic and has one
/// barrier: the kick and the drift in a fixed box, each of which pushes the piston, and then the
/// piston's move, in which velocities shrink as the box grows.
///
///   mass d(strain rate)/dt = sum of m v^2 + virial - P V + T,  along each axis
///
/// Under Nosé-Hoover the pistons share the particles' friction. Under a stochastic bath they have
/// Langevin noise of their own (Feller et al., J. Chem. Phys. 103, 4613, 1995).
struct BarostatRule {
  std::array<int, 3> piston = {-1, -1, -1};  ///< See `Barostat`.
  int pistons = 0;
  std::array<Ramp, 3> pressure{};
  double tau = 0;
  double mass = 0;          ///< For each axis.
  double volume_share = 1;  ///< The box's volume over the frame's.

  /// What the bath does to a strain rate in one step.
  struct Coupling {
    double temperature;
    Scaling scaling;
    const RandomStream* noise;  ///< Null under Nosé-Hoover.
    std::uint64_t step;
  };

  [[nodiscard]] WARPSTEP_INLINE double twice_kinetic(const PistonState& state) const {
    return mass * dot(state.strain_rate, state.strain_rate);
  }

  /// `push` is the sum of m v^2 and the virial along each axis. Returns the heat given to the
  /// noise.
  WARPSTEP_INLINE double kick(PistonState& state, const Vec3d& push, double box_volume,
                              double progress, double dt, const Coupling& bath) const {
    double heat = 0;
    for (int number = 0; number < 3; ++number) {
      double force = 0, inertia = 0, rate = 0;
      for (int axis = 0; axis < 3; ++axis) {
        if (piston[axis] != number) continue;
        force += push[axis] - pressure[axis].at(progress) * box_volume + bath.temperature;
        inertia += mass;
        rate = state.strain_rate[axis];
      }
      if (inertia == 0) continue;
      rate = (1 + bath.scaling.after) * ((1 + bath.scaling.before) * rate + dt * force / inertia);
      if (bath.noise != nullptr) {
        const double kept = std::exp(-dt / tau), before = rate;
        const double normal = bath.noise->normals(bath.step, max_baths + number, 0)[0];
        rate = kept * rate + std::sqrt((1 - kept * kept) * bath.temperature / inertia) * normal;
        heat += inertia * (before * before - rate * rate) / 2;
      }
      for (int axis = 0; axis < 3; ++axis) {
        if (piston[axis] == number) state.strain_rate[axis] = rate;
      }
    }
    return heat;
  }

  /// A piston that is too fast to follow leaves the frame alone and makes the velocities' factor
  /// not a number, which stops the run.
  WARPSTEP_INLINE static void move(PistonState& state, Edges& frame, double dt) {
    Vec3d stretch{1, 1, 1};
    for (int axis = 0; axis < 3; ++axis) {
      const double strain = state.strain_rate[axis] * dt;
      const bool sane = std::fabs(strain) < 0.05;
      state.rescaling[axis] = sane ? std::expm1(-strain) : std::numeric_limits<double>::quiet_NaN();
      if (sane) stretch[axis] = 1 / (1 + state.rescaling[axis]);
    }
    frame = product({stretch.x, stretch.y, stretch.z, 0, 0, 0}, frame);
  }
};

}  // namespace warpstep::md
