#pragma once

#include <array>
#include <cstdint>

#include "core/vec3.hpp"
#include "md/model.hpp"
#include "md/terms.hpp"

namespace warpstep::md {

/// What particles may add up during a step. Each is a `Total` in `kinetic_quantum`.
namespace step_sum {
inline constexpr int bath = 0;                 ///< One for each; see `BathRule::sums_kinetic`.
inline constexpr int push = bath + max_baths;  ///< By axis: m v^2 and the links' virial.
inline constexpr int momentum = push + 3;      ///< By axis.
inline constexpr int power = momentum + 3;     ///< This and the next three are FIRE's.
inline constexpr int speed2 = power + 1;
inline constexpr int force2 = speed2 + 1;
inline constexpr int unsettled = force2 + 1;  ///< How many forces are above the tolerance.
inline constexpr int count = unsettled + 1;
}  // namespace step_sum

/// A step's sums in internal units. Only those of `StepRule::sums` are read.
struct StepTotals {
  std::array<double, step_sum::count> sums;
  /// Under a barostat: r_a f_a over pairs, for each axis. It is an exact sum of rounded terms too.
  Vec3d pair_virial;
};

/// The constants of `pair_friction`.
template <class Real>
struct PairFriction {
  Real inverse_cutoff;  ///< Zero where there is no such thermostat.
  Real noise;           ///< Gives a uniform signed word the variance 2 T / dt.
  Real shear_rate;
};

/// What every particle is told for one step, or for one look.
template <class Real>
struct StepRule {
  std::int64_t step;
  std::uint32_t sums;  ///< Bit k is set if `step_sum` k is wanted.
  Real force_quantum;

  // The kick: in this order, on a particle's mobile axes. Its force is in internal units.
  Vec3<Real> drift;      ///< Taken from the velocity.
  Vec3<Real> rescaling;  ///< The barostat's factor, less one.
  Real shear_before;     ///< v_x -= shear v_y
  Kick<Real> free_kick;  ///< On the axes that no bath has.
  std::array<Kick<Real>, max_baths> kicks;
  Real steering;  ///< FIRE: v += steering f
  Real shear_after;

  Real duration;  ///< Of the move. Negative while FIRE takes a step back.
  std::array<Real, max_baths> root_temperatures;
  PairFriction<Real> pair_friction;

  Vec3<Real> inverse_reach;  ///< See `FrameLimits`.

  [[nodiscard]] WARPSTEP_INLINE bool wants(int sum) const { return (sums >> sum & 1U) != 0; }
};

}  // namespace warpstep::md
