#pragma once

#include "md/engine.hpp"

namespace warpstep::md {

/// Swap Monte Carlo (Grigera and Parisi, Phys. Rev. E 63, 045102, 2001): draws pairs of particles,
/// and exchanges their diameters with Metropolis's probability. Each attempt sees the last one's
/// outcome, so this runs on the host, in double, whatever the device.
///
/// Particles take part unless they are frozen, or no potential reads the diameters of their type.
void swap_diameters(State& state, const Structure& structure, const Stage& stage,
                    const Interactions& interactions, const PairTable& pairs);

}  // namespace warpstep::md
