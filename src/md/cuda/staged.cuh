#pragma once

#include <cstdint>
#include <cuda/std/limits>

#include "md/cuda/update.cuh"
#include "md/cuda/upkeep.cuh"
#include "md/noise.hpp"
#include "md/update.hpp"

/// The step that serves any model and plan. A block first leaves the pair forces on its own
/// particles in memory, and then gives each a thread, so the update is compiled once and keeps
/// every lane busy.
namespace warpstep::md::cuda {

using StepSums = BlockSums<step_sum::count>;

template <class Real>
__device__ Scene<Real> scene_of(const Job<Real>& job, const Context<Real>& context) {
  return {job.integrator, context.rule, context.geometry.metric, job.wiring, job.terms};
}

template <class Real>
__device__ Subject<Real> subject_of(const Job<Real>& job, const Clock<Real>& clock,
                                    std::uint32_t particle, const Vec3<Real>& pair_force) {
  const Point<Real> point = job.particles.points[clock.side][particle];
  const Motion<Real> motion = job.particles.motions[clock.side][particle];
  return {.id = job.particles.identities[clock.identity_side][particle].id,
          .type = point.type,
          .at = point.at,
          .velocity = motion.velocity,
          .mass = motion.mass,
          .diameter = diameter_of(job, clock, particle),
          .pair_force = pair_force};
}

/// The `locate` of md/update.hpp.
template <class Real>
struct Locate {
  const Job<Real>& job;
  const Clock<Real>& clock;

  __device__ Vec3<Fixed<Real>> operator()(std::uint32_t id) const {
    const Point<Real> point = job.particles.points[clock.side][job.particles.places[id]];
    return point.at;
  }
};

/// The bits of the block's largest squared distance from an anchor, in a frame that deforms.
__device__ inline std::uint32_t& block_travel2() {
  __shared__ std::uint32_t bits;
  return bits;
}

/// Works out what only the update reads. One thread does so while the others start on the pairs,
/// and it is of the last warp, which has the fewest.
template <class Real>
__device__ void announce(const Job<Real>& job, Context<Real>& context) {
  const Integrator& integrator = job.integrator;
  Clock<Real>& clock = context.clock;
  if (threadIdx.x >= blockDim.x - warp_size && clock.unheard) {
    const StepTotals& totals = read_totals(last_report(job, clock), context.rule);
    if (warp_lane() == 0) integrator.hear(clock.now.control, clock.now.step - 1, totals, 0);
  }
  if (threadIdx.x == blockDim.x - warp_size) {
    integrator.set_step_rule(context.rule, clock.now, clock.force_exponent);
    block_travel2() = 0;
  }
  if (integrator.deforms() && threadIdx.x == blockDim.x - 2 * warp_size) {
    const Geometry<Real> geometry = integrator.template geometry<Real>(clock.now);
    context.geometry.drift = geometry.drift;
    context.geometry.max_move = geometry.max_move;
  }
  if (job.pairs.loop > Loop::layer) __syncthreads();  // These loops read the rule.
}

/// For a power of two, without the latency of a division.
__device__ inline double reciprocal_of_power(double power) {
  return power_of_two(-exponent_of(power));
}

/// The whole warp calls this.
template <class Real>
__device__ void move_seat(const Job<Real>& job, const Context<Real>& context, const Seat& seat) {
  const Clock<Real>& clock = context.clock;
  const Particles<Real>& particles = job.particles;
  const PairLoad<Real> load = take_load(job, seat);
  const Subject<Real> subject = subject_of(job, clock, seat.particle, load.force);
  const Point<Real> anchor = particles.anchors[seat.particle];

  bool summable = true;
  const auto add = [&](int sum, double term) {
    summable &= StepSums::add_terms(sum, seat.taken ? term / kinetic_quantum : 0.0);
  };
  const auto draw = [&](const RandomStream& stream) {
    return normal_vector<Real>(stream, context.rule.step, job.wiring.name_of(subject.id));
  };
  if (job.pairs.virial_scale != 0) {
    // A barostat wants only the total of the pairs' virial and the rest. Each pair is met twice.
    const double unit =
        context.rule.force_quantum * reciprocal_of_power(2 * job.pairs.virial_scale);
    update::add_by_axis(add, step_sum::push,
                        vectors::operator*(unit, vec_cast<double>(load.virial)));
  }
  const Move<Real> move =
      move_particle(scene_of(job, context), subject, Locate<Real>{job, clock}, draw, add);

  const bool deforms = job.integrator.deforms();
  float travel2 = 0;
  if (seat.taken) {
    particles.motions[1 - clock.side][seat.particle] = {move.velocity, subject.mass};
    travel2 = drift<true>(job, context, seat.particle, {subject.at, subject.type}, anchor,
                          move.displacement, clock.list.metric,
                          deforms ? ::cuda::std::numeric_limits<float>::max() : job.list.stale2);
    if (!summable) atomicMax(&open_report(job, clock).alarms.blown_up_complement, ~subject.id);
  }
  if (!deforms) return;
  const std::uint32_t longest = warp_max(__float_as_uint(travel2));
  if (warp_lane() == 0) atomicMax(&block_travel2(), longest);
}

/// The whole block calls this, once it has left its loads.
template <class Real, class Seats>
__device__ void move_by_loads(const Job<Real>& job, const Context<Real>& context, Seats seats) {
  if (job.integrator.plain) {
    plain_step(job, context, [&] {
      seats.for_moves(job.list, [&](const Seat& seat) {
        move_plainly<true>(job, context, seat, take_load(job, seat).force);
      });
    });
    return;
  }

  seats.for_moves(job.list, [&](const Seat& seat) { move_seat(job, context, seat); });
  __syncthreads();
  Report& report = open_report(job, context.clock);
  StepSums::flush(report.sums);
  if (leads_block() && block_travel2() != 0) atomicMax(&report.alarms.travel2, block_travel2());
  if (blockIdx.x == 0) clear_in_block(next_report(job, context.clock));
}

/// The whole grid calls this. `sum_pairs()` calls `leave_loads`, with the loops of its kernel.
template <class Real, class SumPairs>
__device__ void staged_step(const Job<Real>& job, Context<Real>& context, SumPairs sum_pairs) {
  if (!job.integrator.plain) announce(job, context);
  sum_pairs();
  move_by_loads(job, context, EverySeat{});
}

}  // namespace warpstep::md::cuda
