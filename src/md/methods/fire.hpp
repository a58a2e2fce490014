#pragma once

#include <cmath>

#include "core/portable.hpp"
#include "md/control.hpp"

/// FIRE (Bitzek et al., Phys. Rev. Lett. 97, 170201, 2006), with the semi-implicit Euler step and
/// the constants of Guénolé et al. (Comput. Mater. Sci. 175, 109584, 2020):
///
///   v <- (1 - mixing) v + mixing |v| f / |f| + dt f / m,  x <- x + dt v
///
/// Sums are heard a step late, so |v| / |f| is the last step's, and a step that turns out to have
/// gone uphill is taken back by the next.
namespace warpstep::md::fire {

inline constexpr double first_mixing = 0.25;
inline constexpr double steps_before_speeding = 20;

WARPSTEP_INLINE FireState at_rest(double dt) { return {.dt = dt, .mixing = first_mixing}; }

/// `power` is the sum of f.v before the step's kick, and `speed2` that of v.v after it.
WARPSTEP_INLINE FireState next(FireState state, double power, double speed2, double force2,
                               double first_dt) {
  if (state.retreat != 0) return at_rest(state.dt);
  if (power < 0) {
    return {.dt = std::fmax(state.dt / 2, 0x1p-20 * first_dt), .retreat = state.dt};
  }
  state.downhill += 1;
  if (state.downhill > steps_before_speeding) {
    state.dt = std::fmin(1.1 * state.dt, 10 * first_dt);
    state.mixing *= 0.99;
  }
  state.steering = force2 > 0 ? state.mixing * std::sqrt(speed2 / force2) : 0.0;
  return state;
}

}  // namespace warpstep::md::fire
