#pragma once

#include <cstdint>

#include "md/cuda/forces.cuh"

/// The pass that turns forces into the next state. It writes only the spare side, so the last good
/// state survives a step that blows up.
namespace warpstep::md::cuda {

/// Calls `visit(particle, motion, force)` in one lane for each particle.
template <PairForm form, class Real, class Visit>
__device__ void for_each_force(const Job<Real>& job, const Context<Real>& context, Visit visit) {
  const Particles<Real>& particles = job.particles;
  const bool third_law = job.list.half;
  for_each_seat(particles.owned, third_law ? 0 : job.list.lane_bits, [&](const Seat& seat) {
    // Asked for now, these arrive while the pairs are computed.
    Motion<Real> motion;
    Point<Real> anchor;
    if (seat.leads()) {
      motion = particles.motions[context.clock.side][seat.particle];
      anchor = particles.anchors[seat.particle];
    }
    Vec3<Real> force{};
    if (!third_law) {
      force = gather_force<form>(job, context, seat);
    } else if (seat.leads()) {
      force = empty_inbox<Real>(particles.inboxes[seat.particle]);
    }
    if (seat.leads()) visit(seat.particle, motion, anchor, force);
  });
}

/// Moves a particle by its new velocity, and raises the alarms that the move calls for.
template <bool tilted, class Real>
__device__ void drift(const Job<Real>& job, const Context<Real>& context, std::uint32_t particle,
                      const Vec3<Real>& velocity, const Point<Real>& anchor, Alarms& alarms) {
  const auto& [geometry, clock] = context;
  const Vec3<Real> move = physics::transform<tilted>(geometry.drift, velocity);
  Point<Real> point = job.particles.points[clock.side][particle];
  bool sane = true, inside = true;
  for (int axis = 0; axis < 3; ++axis) {
    point.at[axis] = wrapping_add(point.at[axis], nearest_integer(move[axis]));
    sane &= std::abs(move[axis]) < geometry.max_move[axis];
    inside &= max(point.at[axis], ~point.at[axis]) <= geometry.max_coordinate[axis];
  }
  job.particles.points[1 - clock.side][particle] = point;

  const Vec3<Real> travelled = separation<tilted>(geometry.metric, anchor.at, point.at);
  if (physics::squared_length(travelled) > job.list.stale2) atomicOr(&alarms.stale, 1);
  if (!inside) atomicOr(&alarms.outgrown, 1);
  if (!sane) {
    atomicMax(&alarms.blown_up_complement,
              ~job.particles.identities[clock.identity_side][particle].id);
  }
}

/// `Pass::step` or `Pass::synchronize`. The whole block calls this.
template <PairForm form, class Real>
__device__ void update(const Job<Real>& job, const Context<Real>& context, Pass pass) {
  const Clock<Real>& clock = context.clock;
  Report& report = system_of(job).reports[clock.report];
  const bool stepping = pass == Pass::step;
  const bool sums_kinetic = stepping && job.integrator.sums_kinetic();
  PartialTotal kinetic;

  for_each_force<form>(
      job, context,
      [&](std::uint32_t particle, Motion<Real> motion, const Point<Real>& anchor,
          const Vec3<Real>& force) {
        const Kick<Real> kick = stepping ? clock.kick
                                         : job.integrator.template closing_kick<Real>(
                                               clock.friction, clock.force_exponent);
        motion.velocity = physics::kicked(motion.velocity, force, motion.mass, kick);
        job.particles.motions[1 - clock.side][particle] = motion;
        if (!stepping) return;
        drift<may_be_tilted<form>>(job, context, particle, motion.velocity, anchor, report.alarms);
        if (sums_kinetic) {
          const double twice_kinetic = motion.mass * physics::squared_length(motion.velocity);
          kinetic.add(twice_kinetic * job.quanta_per_kinetic, report.kinetic);
        }
      });

  if (sums_kinetic) kinetic.flush(report.kinetic);
  if (stepping && leads_grid()) system_of(job).reports[(clock.report + 1) % 3] = {};
}

}  // namespace warpstep::md::cuda
