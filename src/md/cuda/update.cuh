#pragma once

#include <cstdint>

#include "md/cuda/forces.cuh"

/// The step of a plain integrator. Like every step it writes only the spare side, so the last good
/// state survives one that blows up.
namespace warpstep::md::cuda {

template <class Real>
__device__ Report& open_report(const Job<Real>& job, const Clock<Real>& clock) {
  return job.system->reports[clock.report];
}

/// The report that the last step filled.
template <class Real>
__device__ const Report& last_report(const Job<Real>& job, const Clock<Real>& clock) {
  return job.system->reports[(clock.report + 2) % 3];
}

/// The report that the next step fills.
template <class Real>
__device__ Report& next_report(const Job<Real>& job, const Clock<Real>& clock) {
  return job.system->reports[(clock.report + 1) % 3];
}

__device__ inline void report_stray(const Audit& audit, Alarms& alarms, std::uint32_t particle) {
  if (audit.most_strays == 0) {
    atomicOr(&alarms.strays, 1);  // Nothing waits for this.
    return;
  }
  const std::uint32_t slot = atomicAdd(&alarms.strays, 1);
  if (slot < audit.most_strays) audit.strays[slot] = particle;
}

/// Writes a particle's moved point, and raises the alarms that the move calls for. `change` is what
/// `Geometry::drift` takes. Returns its squared distance from its anchor, by the list's metric.
template <bool tilted, class Real, class Rough>
__device__ Rough drift(const Job<Real>& job, const Context<Real>& context, std::uint32_t particle,
                       Point<Real> point, Point<Real> anchor, const Vec3<Real>& change,
                       const Triangular<Rough>& list_metric, float stale2) {
  const Geometry<Real>& geometry = context.geometry;
  const Clock<Real>& clock = context.clock;
  const Vec3<Real> move = physics::transform<tilted>(geometry.drift, change);
  bool sane = true, inside = true;
  for (int axis = 0; axis < 3; ++axis) {
    point.at[axis] = wrapping_add(point.at[axis], nearest_integer(move[axis]));
    sane &= std::abs(move[axis]) < geometry.max_move[axis];
    inside &= max(point.at[axis], ~point.at[axis]) <= geometry.max_coordinate[axis];
  }
  const Rough travel2 =
      physics::squared_length(separation<tilted>(list_metric, anchor.at, point.at));
  const bool fresh = travel2 <= stale2;
  job.particles.points[1 - clock.side][particle] = point;
  if (fresh && inside && sane) return travel2;

  Alarms& alarms = open_report(job, clock).alarms;
  if (!fresh) report_stray(job.list.audit, alarms, particle);
  if (!inside) atomicOr(&alarms.outgrown, 1);
  if (!sane) {
    atomicMax(&alarms.blown_up_complement,
              ~job.particles.identities[clock.identity_side][particle].id);
  }
  return travel2;
}

/// The force is meant for the lane that leads. The whole warp calls this, within `plain_step`.
template <bool tilted, class Real>
__device__ void move_plainly(const Job<Real>& job, const Context<Real>& context, const Seat& seat,
                             const Vec3<Real>& force) {
  const Clock<Real>& clock = context.clock;
  const Particles<Real>& particles = job.particles;
  Real twice_kinetic = 0;
  if (seat.leads()) {
    const int side = clock.side;
    const Point<Real> point = particles.points[side][seat.particle];
    const Point<Real> anchor = particles.anchors[seat.particle];
    Motion<Real> motion = particles.motions[side][seat.particle];
    motion.velocity = physics::kicked(motion.velocity, force, motion.mass, clock.kick);
    particles.motions[1 - side][seat.particle] = motion;
    drift<tilted>(job, context, seat.particle, point, anchor, motion.velocity,
                  context.geometry.metric, job.list.stale2);
    twice_kinetic = motion.mass * physics::squared_length(motion.velocity);
  }
  if (job.quanta_per_kinetic != 0) {
    BlockTotal::add_terms(twice_kinetic * job.quanta_per_kinetic,
                          open_report(job, clock).sums[step_sum::bath]);
  }
}

/// `move_all()` calls `move_plainly` for each of the block's seats. The whole block calls this.
template <class Real, class MoveAll>
__device__ void plain_step(const Job<Real>& job, const Context<Real>& context, MoveAll move_all) {
  const Clock<Real>& clock = context.clock;
  BlockTotal::clear();
  move_all();
  if (job.quanta_per_kinetic != 0) BlockTotal::flush(open_report(job, clock).sums[step_sum::bath]);
  if (!leads_grid()) return;
  Report& next = next_report(job, clock);
  next.alarms = {};
  next.sums[step_sum::bath] = {};
}

/// Each particle is moved by the lane that has just summed its force.
template <Loop loop, class Real, class Seats = EverySeat>
__device__ void fused_step(const Job<Real>& job, const Context<Real>& context, Seats seats = {}) {
  const Particles<Real>& particles = job.particles;
  plain_step(job, context, [&] {
    seats.template for_forces<may_be_tiered<loop>>(job.list, [&](const Seat& seat) {
      prefetch(particles.motions[context.clock.side] + seat.particle);
      prefetch(particles.anchors + seat.particle);
      move_plainly<may_be_tilted<loop>>(job, context, seat, gather_force<loop>(job, context, seat));
    });
  });
}

}  // namespace warpstep::md::cuda
