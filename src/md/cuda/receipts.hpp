#pragma once

#include <algorithm>
#include <bit>

#include "md/cuda/views.hpp"

/// Between what the host knows of a system and what the card keeps of it.
namespace warpstep::md::cuda {

template <class Real>
Clock<Real> starting_clock(const State& state) {
  Clock<Real> clock{};
  clock.set_force_exponent(state.force_exponent);
  clock.blown_up = no_particle;
  clock.now = moment_of(state);
  return clock;
}

/// Between batches, the clock is all that the card's system holds of its own.
template <class Real>
System<Real> system_at(const Clock<Real>& clock, const Integrator& integrator) {
  System<Real> system{};
  system.context.geometry = integrator.template geometry<Real>(clock.now);
  system.context.clock = clock;
  system.readings.fill(gauge::no_reading);
  return system;
}

template <class Real>
Outcome outcome_of(const Clock<Real>& clock, const tune::Cost& cost) {
  return {.cost = cost,
          .outgrown = clock.ending == Ending::outgrown,
          .converged = clock.ending == Ending::converged,
          .blown_up = clock.blown_up};
}

inline Measurement to_measurement(const Tally& tally, int force_exponent) {
  Measurement measurement{.max_force2 = std::bit_cast<double>(tally.max_force2_bits),
                          .force_exponent = force_exponent,
                          .overlapping = ~tally.overlapping_complement};
  const auto take = [&](int first, auto& totals) {
    std::copy_n(&tally.sums.at(first), totals.size(), totals.begin());
  };
  measurement.totals.energy = tally.sums[Tally::energy];
  take(Tally::virial, measurement.totals.virial);
  take(Tally::kinetic, measurement.totals.kinetic);
  take(Tally::others, measurement.totals.others);
  return measurement;
}

}  // namespace warpstep::md::cuda
