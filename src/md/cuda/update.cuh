#pragma once

#include <cstdint>

#include "md/cuda/forces.cuh"

/// The pass that turns forces into the next state. It writes only the spare side, so the last good
/// state survives a step that blows up.
namespace warpstep::md::cuda {

/// Unlike an early load, this holds no register while the pairs are computed.
__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

/// Whole warps call `visit(seat, force)`. The force is meant for the lane that leads.
template <PairForm form, bool third_law, class Real, class Visit>
__device__ void for_each_force(const Job<Real>& job, const Context<Real>& context, Visit visit) {
  const Particles<Real>& particles = job.particles;
  for_each_seat(particles.owned, third_law ? 0 : job.list.lane_bits, [&](const Seat& seat) {
    if constexpr (third_law) {
      visit(seat,
            seat.leads() ? empty_inbox<Real>(particles.inboxes[seat.particle]) : Vec3<Real>{});
    } else {
      prefetch(particles.motions[context.clock.side] + seat.particle);
      prefetch(particles.anchors + seat.particle);
      visit(seat, gather_force<form>(job, context, seat));
    }
  });
}

template <class Real>
__device__ Motion<Real> kick(const Particles<Real>& particles, int side, std::uint32_t particle,
                             const Vec3<Real>& force, Kick<Real> kick) {
  Motion<Real> motion = particles.motions[side][particle];
  motion.velocity = physics::kicked(motion.velocity, force, motion.mass, kick);
  particles.motions[1 - side][particle] = motion;
  return motion;
}

/// Returns the moved point, and raises the alarms that the move calls for.
template <bool tilted, class Real>
__device__ Point<Real> drift(const Job<Real>& job, const Context<Real>& context,
                             std::uint32_t particle, Point<Real> point, Point<Real> anchor,
                             const Vec3<Real>& velocity) {
  const auto& [geometry, clock] = context;
  const Vec3<Real> move = physics::transform<tilted>(geometry.drift, velocity);
  bool sane = true, inside = true;
  for (int axis = 0; axis < 3; ++axis) {
    point.at[axis] = wrapping_add(point.at[axis], nearest_integer(move[axis]));
    sane &= std::abs(move[axis]) < geometry.max_move[axis];
    inside &= max(point.at[axis], ~point.at[axis]) <= geometry.max_coordinate[axis];
  }
  const Vec3<Real> travelled = separation<tilted>(geometry.metric, anchor.at, point.at);
  const bool fresh = physics::squared_length(travelled) <= job.list.stale2;
  if (fresh && inside && sane) return point;

  Alarms& alarms = system_of(job).reports[clock.report].alarms;
  if (!fresh) atomicOr(&alarms.stale, 1);
  if (!inside) atomicOr(&alarms.outgrown, 1);
  if (!sane) {
    atomicMax(&alarms.blown_up_complement,
              ~job.particles.identities[clock.identity_side][particle].id);
  }
  return point;
}

/// Forces, from the list or from the inboxes, fused with the update. The whole block calls this.
template <PairForm form, bool third_law, class Real>
__device__ void step(const Job<Real>& job, const Context<Real>& context) {
  const Clock<Real>& clock = context.clock;
  const Particles<Real>& particles = job.particles;
  std::array<Report, 3>& reports = system_of(job).reports;
  BlockTotal kinetic;

  for_each_force<form, third_law>(job, context, [&](const Seat& seat, const Vec3<Real>& force) {
    Real twice_kinetic = 0;
    if (seat.leads()) {
      const int side = clock.side;
      const Point<Real> point = particles.points[side][seat.particle];
      const Point<Real> anchor = particles.anchors[seat.particle];
      const Motion<Real> motion = kick(particles, side, seat.particle, force, clock.kick);
      particles.points[1 - side][seat.particle] =
          drift<may_be_tilted<form>>(job, context, seat.particle, point, anchor, motion.velocity);
      twice_kinetic = motion.mass * physics::squared_length(motion.velocity);
    }
    if (job.integrator.sums_kinetic()) {
      kinetic.add_terms(twice_kinetic * job.quanta_per_kinetic, reports[clock.report].kinetic);
    }
  });

  if (job.integrator.sums_kinetic()) kinetic.flush(reports[clock.report].kinetic);
  if (leads_grid()) reports[(clock.report + 1) % 3] = {};
}

/// The same forces, for velocities at the instant of the positions.
template <PairForm form, bool third_law, class Real>
__device__ void synchronize(const Job<Real>& job, const Context<Real>& context) {
  const Clock<Real>& clock = context.clock;
  for_each_force<form, third_law>(job, context, [&](const Seat& seat, const Vec3<Real>& force) {
    if (!seat.leads()) return;
    kick(job.particles, clock.side, seat.particle, force,
         job.integrator.template closing_kick<Real>(clock.friction, clock.force_exponent));
  });
}

}  // namespace warpstep::md::cuda
