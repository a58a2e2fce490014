#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "md/control.hpp"
#include "md/noise.hpp"

namespace warpstep::md {

/// The factors, less one, that a kick applies to the velocity before and after the force.
struct Scaling {
  double before = 0, after = 0;
};

/// A bath's part in the system as a whole, in internal units. Each hears a step's sum when the step
/// has ended and acts in the next, so a step has one barrier.
///
/// Nosé-Hoover (Hoover, Phys. Rev. A 31, 1695, 1985), in a form that is time-reversible:
///
///   v(t + dt/2) = s (s v(t - dt/2) + dt f(t) / m),  s = exp(-friction(t) dt / 2)
///   friction(t + dt) = friction(t) + dt (T(t + dt/2) / T0 - 1) / tau^2
///
/// Stochastic rescaling (Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101, 2007) and the
/// isokinetic constraint scale v(t + dt/2) once its move is made.
struct BathRule {
  Thermostat thermostat = Thermostat::none;
  Ramp temperature{};
  double tau = 0;
  double freedom = 0;  ///< Degrees of freedom in its sum.

  /// Whether its sum is of m v^2. Langevin's is what its noise and drag took from m v^2.
  [[nodiscard]] WARPSTEP_INLINE bool sums_kinetic() const {
    return thermostat == Thermostat::nose_hoover || thermostat == Thermostat::rescaling ||
           thermostat == Thermostat::isokinetic;
  }
  [[nodiscard]] WARPSTEP_INLINE bool sums() const {
    return sums_kinetic() || thermostat == Thermostat::langevin;
  }

  [[nodiscard]] WARPSTEP_INLINE static Scaling scaling(const BathState& state, double dt) {
    if (state.friction == 0) return {.before = state.rescaling};
    const double half = std::expm1(-state.friction * dt / 2);
    return {.before = half, .after = half};
  }

  /// The friction becomes not a number, which stops the run, once it changes velocities faster than
  /// a step can follow.
  WARPSTEP_INLINE void nose_hoover(BathState& state, double sum, double target, double dt) const {
    // With nothing to heat, the friction would only run away.
    if ((sum == 0 && state.friction <= 0) || freedom == 0) return;
    const double next = state.friction + dt * (sum / (freedom * target) - 1) / (tau * tau);
    state.heat += freedom * target * (state.friction + next) * dt / 2;
    state.friction = std::fabs(next * dt) < 2 ? next : std::numeric_limits<double>::quiet_NaN();
  }

  WARPSTEP_INLINE static void rescale(BathState& state, double sum, double new_sum) {
    state.rescaling = sum > 0 ? std::sqrt(new_sum / sum) - 1 : 0.0;
    if (sum > 0) state.heat += (sum - new_sum) / 2;
  }

  /// The sum of m v^2 after `dt` of Langevin dynamics with no forces, drawn exactly.
  [[nodiscard]] WARPSTEP_INLINE double relaxed(double sum, double target, double dt,
                                               const RandomStream& noise, std::uint64_t step,
                                               std::uint32_t bath) const {
    if (freedom == 0) return sum;
    const double lost = -std::expm1(-dt / tau);
    const double along =
        std::sqrt((1 - lost) * sum) + std::sqrt(lost * target) * noise.normals(step, bath, 0)[0];
    return along * along + lost * target * chi_squared(noise, step, bath, freedom - 1);
  }

  /// What it adds to the conserved energy.
  [[nodiscard]] double energy(const BathState& state) const {
    return state.heat +
           freedom * temperature.from * tau * tau * state.friction * state.friction / 2;
  }
};

}  // namespace warpstep::md
