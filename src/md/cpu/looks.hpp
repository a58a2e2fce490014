#pragma once

#include <span>

#include "md/cpu/domain.hpp"
#include "md/cpu/system.hpp"

/// One domain's share of a look, particle by particle.
namespace warpstep::md::cpu {

/// Writes the velocities at the instant of the positions into the next step's buffer, and the
/// forces into `forces_by_id` unless that is empty. Returns the largest `Sight::mobile_force2`.
template <class Real>
double see_particles(System<Real>& system, const Instant<Real>& now, const Domain<Real>& domain,
                     std::span<Vec3d> forces_by_id);

/// Adds `Totals::others`, once the particles have been seen.
template <class Real>
void tally_particles(const System<Real>& system, const Instant<Real>& now,
                     const Triangular<double>& metric, IndexRange range, Measurement& measurement);

}  // namespace warpstep::md::cpu
