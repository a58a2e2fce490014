#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "core/portable.hpp"
#include "md/model.hpp"
#include "md/quanta.hpp"
#include "md/terms.hpp"

namespace warpstep::md {

/// Leapfrog, with the Nosé-Hoover thermostat under `nvt` (Hoover, Phys. Rev. A 31, 1695, 1985):
///
///   v(t + dt/2) = s (s v(t - dt/2) + dt f(t) / m),  s = exp(-friction(t) dt / 2)
///   x(t + dt)   = x(t) + dt v(t + dt/2)
///   friction(t + dt) = friction(t) + dt (T(t + dt/2) / T0 - 1) / tau^2
///
/// It is time-reversible, and the kinetic sum is not needed until the next step, so a step has one
/// barrier. Velocities stay half a step behind from a stage's first step until it ends.
struct Integrator {
  Method method = Method::nve;
  double dt = 0;
  std::int64_t first_step = 0;
  std::int64_t steps = 0;
  Ramp temperature;
  double tau = 0;
  double degrees_of_freedom = 0;

  [[nodiscard]] WARPSTEP_INLINE bool sums_kinetic() const { return method == Method::nvt; }

  /// The quantum of m v^2 in the thermostat's sum. The floor keeps any velocity's term summable.
  [[nodiscard]] WARPSTEP_INLINE double thermostat_quantum() const {
    const double highest = std::fmax(temperature.from, temperature.to);
    return power_of_two(exponent_of(std::fmax(highest, 0x1p-60)) - 36);
  }

  /// The kick of the step that leaves `step`.
  template <class Real>
  [[nodiscard]] WARPSTEP_INLINE Kick<Real> kick(std::int64_t step, double friction,
                                                int force_exponent) const {
    const double half = half_damping(friction);
    const double impulse = (1 + half) * dt * force_quantum<Real>(force_exponent);
    if (step == first_step) return {static_cast<Real>(half), static_cast<Real>(impulse / 2)};
    return {static_cast<Real>(half * (2 + half)), static_cast<Real>(impulse)};
  }

  /// Brings velocities that are half a step behind to the instant of the positions.
  template <class Real>
  [[nodiscard]] WARPSTEP_INLINE Kick<Real> closing_kick(double friction, int force_exponent) const {
    return {static_cast<Real>(half_damping(friction)),
            static_cast<Real>(dt / 2 * force_quantum<Real>(force_exponent))};
  }

  /// The friction after the step that left `step`, whose new velocities gave the sum of m v^2.
  /// Not a number, which stops the run, once it changes velocities faster than a step can follow.
  [[nodiscard]] WARPSTEP_INLINE double next_friction(std::int64_t step, double friction,
                                                     const Total& sum) const {
    const double twice_kinetic = sum.value() * thermostat_quantum();
    // With nothing to heat, the friction would only run away.
    if ((twice_kinetic == 0 && friction <= 0) || degrees_of_freedom == 0) return friction;
    const double progress =
        (static_cast<double>(step - first_step) + 0.5) / static_cast<double>(steps);
    const double target = temperature.from + (temperature.to - temperature.from) * progress;
    const double next =
        friction + dt * (twice_kinetic / (degrees_of_freedom * target) - 1) / (tau * tau);
    return std::fabs(next * dt) < 2 ? next : std::numeric_limits<double>::quiet_NaN();
  }

 private:
  /// s - 1.
  [[nodiscard]] WARPSTEP_INLINE double half_damping(double friction) const {
    return friction == 0 ? 0.0 : std::expm1(-friction * dt / 2);
  }
};

}  // namespace warpstep::md
