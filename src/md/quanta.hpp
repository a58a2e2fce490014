#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/exact_sum.hpp"
#include "core/portable.hpp"

/// Every term of a sum is rounded, to nearest and ties to even, to a whole number of quanta, and
/// the integers are added. That has no order, so no plan can change the total. The quanta are
/// powers of two below the typical force, 2^`force_exponent`, which is part of the state.
namespace warpstep::md {

using ForceSum = ExactSum<4>;  ///< One component of one particle's force, on the wide path.
using Total = ExactSum<8>;     ///< A sum over the system.

/// Leaves a narrow sum room for 2^11 typical forces in `mixed`, and 2^19 in `double`.
template <class Real>
WARPSTEP_INLINE double force_quantum(int force_exponent) {
  return power_of_two(force_exponent - (std::is_same_v<Real, float> ? 20 : 43));
}

/// For the energy and the virial of a pair, which are computed in double in either precision.
WARPSTEP_INLINE double energy_quantum(int force_exponent) {
  return power_of_two(force_exponent - 40);
}

/// For the sums that have a term or a few for each particle, and so can afford to be fine.
inline constexpr double kinetic_quantum = 0x1p-128;

/// The typical force is gauged when a stage starts and on reaching each multiple of `interval`
/// steps. A few particles, chosen by id, are each tested against all others: that costs less than
/// one step and involves no list.
namespace gauge {

inline constexpr std::int64_t interval = 1024;
inline constexpr int samples = 32;
inline constexpr int lowest_exponent = -48;

/// Sample k is the particle with id k * stride, where there is one.
WARPSTEP_INLINE std::int64_t stride(std::int64_t particles) {
  return std::max<std::int64_t>(1, (particles + samples - 1) / samples);
}

/// A sample's reading is the largest of its `pair_reading`s and its `motion_reading`.
using Readings = std::array<int, samples>;
inline constexpr int no_reading = -1023;

WARPSTEP_INLINE int pair_reading(double force_over_r, double r2) {
  return exponent_of(force_over_r * std::sqrt(r2));
}

/// A moving particle will meet forces that can stop it in a fraction of a diameter, so a gas or a
/// lattice is ready for its collisions. The second bound keeps the quantum below what the
/// rounding of the velocity loses anyway.
WARPSTEP_INLINE int motion_reading(double mass, double speed2, double dt) {
  return exponent_of(std::min(8 * mass * speed2, mass * std::sqrt(speed2) / (32 * dt)));
}

/// The lower quartile, so that an overlap cannot coarsen the other particles' forces.
WARPSTEP_INLINE int force_exponent(const Readings& readings) {
  int taken = 0;
  for (const int reading : readings) taken += reading == no_reading ? 0 : 1;
  int quartile = no_reading;
  for (const int reading : readings) {
    int below = 0;
    for (const int other : readings) below += other != no_reading && other < reading ? 1 : 0;
    if (below <= taken / 4) quartile = std::max(quartile, reading);
  }
  return taken == 0 ? 0 : std::clamp(quartile, int{lowest_exponent}, 48);
}

}  // namespace gauge
}  // namespace warpstep::md
