#pragma once

#include <cstdint>

#include "md/cuda/forces.cuh"
#include "md/cuda/rebuild.cuh"

/// What happens between two steps, decided on the card. The whole grid calls these together, and
/// `context` is the block's own copy in shared memory.
namespace warpstep::md::cuda {

/// Called just after a barrier, when no thread of the block is reading the clock.
template <class Change>
__device__ void change_clock(Change change) {
  if (leads_block()) change();
  __syncthreads();
}

/// Accepts the step that has just been made, unless it blew up.
template <class Real>
__device__ void arrive(const Job<Real>& job, Clock<Real>& clock) {
  change_clock([&] {
    const Report& report = system_of(job).reports[clock.report];
    const Alarms alarms = report.alarms;
    const bool thermostat = job.integrator.sums_kinetic();
    const double friction =
        thermostat ? job.integrator.next_friction(clock.step, clock.friction, report.kinetic) : 0.0;
    if (alarms.blown_up_complement != 0) {
      clock.halt = Halt::blown_up;
      clock.blown_up = ~alarms.blown_up_complement;
      return;
    }
    const bool was_half_kick = clock.step == job.integrator.first_step;
    clock.friction = friction;
    clock.step += 1;
    clock.side = 1 - clock.side;
    clock.report = (clock.report + 1) % 3;
    clock.gauge_due = clock.step % gauge::interval == 0;
    clock.stale = alarms.stale != 0;
    if (alarms.outgrown != 0) clock.halt = Halt::outgrown;
    if (thermostat || was_half_kick) clock.set_kick(job.integrator);
  });
}

template <class Real>
__device__ __noinline__ void gauge_force(const Job<Real>& job, Context<Real>& context) {
  System<Real>& system = system_of(job);
  Clock<Real>& clock = context.clock;
  const Particles<Real>& particles = job.particles;
  const auto stride = static_cast<std::uint32_t>(gauge::stride(particles.owned));

  for_each_index(particles.owned, [&](std::uint32_t particle) {
    const std::uint32_t id = particles.identities[clock.identity_side][particle].id;
    if (id % stride != 0) return;
    const Motion<Real> motion = particles.motions[clock.side][particle];
    system.samples[id / stride] = particles.points[clock.side][particle];
    system.sample_indices[id / stride] = particle;
    system.readings[id / stride] = gauge::motion_reading(
        motion.mass, physics::squared_length(motion.velocity), job.integrator.dt);
  });
  grid_barrier();

  for_each_index(particles.owned, [&](std::uint32_t particle) {
    const Point<Real> point = particles.points[clock.side][particle];
    for (std::uint32_t sample = 0; sample * stride < particles.owned; ++sample) {
      const Point<Real> other = system.samples[sample];
      const Real r2 =
          physics::squared_length(separation<true>(context.geometry.metric, point.at, other.at));
      const Real force =
          force_over_r<PairForm::general>(job.pairs, Real{1}, r2, point.type, other.type);
      if (force == 0 || system.sample_indices[sample] == particle) continue;
      atomicMax(&system.readings[sample], gauge::pair_reading(force, r2));
    }
  });
  grid_barrier();

  change_clock([&] {
    clock.set_force_exponent(gauge::force_exponent(system.readings), job.integrator);
    clock.gauge_due = false;
  });
}

/// Leaves the quantum and the list ready for a step, or the clock halted.
template <bool tilted, class Real>
__device__ void prepare(const Job<Real>& job, Context<Real>& context) {
  const Clock<Real>& clock = context.clock;
  if (clock.gauge_due) gauge_force(job, context);
  if (clock.halt == Halt::running && (clock.stale || clock.list_key != job.list.key)) {
    rebuild<tilted>(job, context);
  }
}

}  // namespace warpstep::md::cuda
