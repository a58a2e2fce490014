#pragma once

#include <cstdint>

#include "md/cuda/audit.cuh"
#include "md/cuda/rebuild.cuh"
#include "md/cuda/update.cuh"

/// What happens between two steps, decided on the card. The whole grid calls these together, and
/// `context` is the block's own copy in shared memory.
namespace warpstep::md::cuda {

/// Called just after a barrier, when no thread of the block is reading the clock.
template <class Change>
__device__ void change_clock(Change change) {
  if (leads_block()) change();
  __syncthreads();
}

/// False if the step blew up, which then ends the run.
template <class Real>
__device__ bool survives(Clock<Real>& clock, const Alarms& alarms) {
  if (alarms.blown_up_complement == 0) return true;
  clock.ending = Ending::blown_up;
  clock.blown_up = ~alarms.blown_up_complement;
  return false;
}

/// Makes the spare side the present one, once the moment has moved on.
template <class Real>
__device__ void accept(Clock<Real>& clock, const Alarms& alarms) {
  clock.side = 1 - clock.side;
  clock.report = (clock.report + 1) % 3;
  clock.gauge_due = clock.now.step % gauge::interval == 0;
  clock.strays = alarms.strays;
  clock.stale = alarms.strays != 0;
  if (alarms.outgrown != 0) clock.ending = Ending::outgrown;
}

/// `sum` is from the step that has just been accepted.
template <class Real>
__device__ void advance_plain_bath(const Integrator& integrator, Clock<Real>& clock, double sum) {
  integrator.advance_bath(0, clock.now.step - 1, clock.now.control.baths[0], sum);
  clock.set_kick(integrator);
}

template <class Real>
__device__ __noinline__ void advance_rescaling_bath(const Integrator& integrator,
                                                    Clock<Real>& clock, double sum) {
  advance_plain_bath(integrator, clock, sum);
}

/// Accepts the plain step that has just been made, unless it blew up.
template <class Real>
__device__ void arrive_plainly(const Job<Real>& job, Clock<Real>& clock) {
  change_clock([&] {
    const Integrator& integrator = job.integrator;
    const Report& report = open_report(job, clock);
    const bool thermostat = job.quanta_per_kinetic != 0;
    if (thermostat) {  // Or the sum is not asked for until the alarms have come.
      const auto& digits = report.sums[step_sum::bath].digits;
      prefetch(&digits[digits.size() / 2]);
      prefetch(&digits.back());
    }
    const Alarms alarms = report.alarms;
    const double sum =
        thermostat ? report.sums[step_sum::bath].value() * integrator.thermostat_quantum() : 0.0;
    if (!survives(clock, alarms)) return;
    const bool was_half_kick = clock.now.step == integrator.synchronized_step;
    clock.now.step += 1;
    accept(clock, alarms);
    // The compiler drops the other baths from the first branch, which leaves it short.
    if (integrator.baths[0].thermostat == Thermostat::nose_hoover) {
      advance_plain_bath(integrator, clock, sum);
    } else if (thermostat) {
      advance_rescaling_bath(integrator, clock, sum);
    } else if (was_half_kick) {
      clock.set_kick(integrator);
    }
  });
}

/// In a register this would be spilled, and a barrier makes every spill a trip to the L2 cache.
__device__ inline std::int64_t& last_step_of_batch() {
  __shared__ std::int64_t step;
  return step;
}

/// The sums that the rule asked for. One whole warp calls this.
template <class Real>
__device__ const StepTotals& read_totals(const Report& report, const StepRule<Real>& rule) {
  __shared__ StepTotals totals;
  const int sum = static_cast<int>(warp_lane());
  if (rule.wants(sum)) totals.sums[sum] = report.sums[sum].value() * kinetic_quantum;
  if (sum == 0) totals.pair_virial = {};  // It has joined the push.
  __syncwarp();
  return totals;
}

/// Pair forces need nothing of the baths. So if the next step can follow at once, this accepts the
/// last and leaves its sums to `announce`. One whole warp calls this.
template <class Real>
__device__ bool hurries_on(const Job<Real>& job, Clock<Real>& clock) {
  const std::int64_t step = clock.now.step + 1;
  const bool hurries = !job.integrator.minimizes && !job.integrator.deforms() &&
                       step != last_step_of_batch() && step % gauge::interval != 0 &&
                       !Alarms(open_report(job, clock).alarms).any();
  __syncwarp();
  if (warp_lane() == 0) {
    clock.unheard = hurries;
    if (hurries) clock.now.step = step, accept(clock, {});
  }
  return hurries;
}

template <class Real>
__device__ void conclude(const Job<Real>& job, Context<Real>& context, const Alarms& alarms,
                         const StepTotals& totals) {
  Clock<Real>& clock = context.clock;
  if (!survives(clock, alarms)) return;
  const Verdict verdict = job.integrator.arrive(clock.now, totals);
  if (verdict == Verdict::converged) {
    clock.ending = Ending::converged;
    return;
  }
  accept(clock, alarms);
  if (verdict == Verdict::outgrown) clock.ending = Ending::outgrown;
  if (!job.integrator.deforms()) return;
  context.geometry.metric = make_metric<Real>(clock.now.frame, fixed_bits<Real>);
  clock.stale = clock.list.outrun(job.list, clock.now.frame, __uint_as_float(alarms.travel2));
}

/// As `arrive_plainly` for any step, which may also find that the run has converged.
template <class Real>
__device__ void arrive(const Job<Real>& job, Context<Real>& context) {
  if (job.integrator.plain) return arrive_plainly(job, context.clock);
  if (fresh_thread_index() < warp_size && !hurries_on(job, context.clock)) {
    const Report& report = open_report(job, context.clock);
    const Alarms alarms = report.alarms;
    const StepTotals& totals = read_totals(report, context.rule);
    if (leads_block()) conclude(job, context, alarms, totals);
  }
  __syncthreads();
}

template <class Real>
__device__ void take_sample(const Job<Real>& job, const Clock<Real>& clock, std::uint32_t sample,
                            std::uint32_t particle) {
  const Motion<Real> motion = job.particles.motions[clock.side][particle];
  job.system->sample_places[sample] = particle;
  job.system->readings[sample] = gauge::motion_reading(
      motion.mass, physics::squared_length(motion.velocity), job.integrator.dt);
}

/// Raises a sample's reading to its force with a particle.
template <class Real>
__device__ void read_pair(const Job<Real>& job, const Context<Real>& context, std::uint32_t sample,
                          std::uint32_t particle) {
  const Clock<Real>& clock = context.clock;
  const Point<Real>* points = job.particles.points[clock.side];
  const Identity* identities = job.particles.identities[clock.identity_side];
  const auto far2 = static_cast<Real>(1.001 * job.list.max_cutoff * job.list.max_cutoff);
  const std::uint32_t place = job.system->sample_places[sample];
  const Point<Real> point = points[particle], other = points[place];
  const Real r2 =
      physics::squared_length(separation<true>(context.geometry.metric, point.at, other.at));
  if (r2 > far2 || place == particle) return;
  if (job.wiring.exclusions.excludes(identities[particle].id, identities[place].id)) return;
  const Real force =
      any_force_over_r(job.pairs.view, r2, point.type, other.type,
                       diameter_of(job, clock, particle), diameter_of(job, clock, place));
  if (force != 0) atomicMax(&job.system->readings[sample], gauge::pair_reading(force, r2));
}

template <class Real>
__device__ __noinline__ void gauge_force(const Job<Real>& job, Context<Real>& context) {
  System<Real>& system = *job.system;
  Clock<Real>& clock = context.clock;
  const Particles<Real>& particles = job.particles;
  const Identity* identities = particles.identities[clock.identity_side];
  const auto stride = static_cast<std::uint32_t>(gauge::stride(particles.count));

  for_each_index(particles.count, [&](std::uint32_t particle) {
    const std::uint32_t id = identities[particle].id;
    if (id % stride == 0) take_sample(job, clock, id / stride, particle);
  });
  system_barrier();
  for_each_index(particles.count, [&](std::uint32_t particle) {
    for (std::uint32_t sample = 0; sample * stride < particles.count; ++sample) {
      read_pair(job, context, sample, particle);
    }
  });
  system_barrier();

  change_clock([&] {
    clock.set_force_exponent(gauge::force_exponent(system.readings));
    clock.set_kick(job.integrator);
    clock.gauge_due = false;
  });
}

/// Leaves the quantum and the list ready for a step, or the clock halted.
template <class Real>
__device__ void prepare(const Job<Real>& job, Context<Real>& context) {
  const Clock<Real>& clock = context.clock;
  if (clock.gauge_due) gauge_force(job, context);
  if (clock.halt != Halt::running) return;
  const bool wanted = clock.list.key == job.list.key;
  if (wanted && clock.stale && clock.strays != 0 && clock.strays <= job.list.audit.most_strays) {
    audit_strays(job, context.clock);
  }
  if (clock.stale || !wanted) rebuild(job, context.clock);
}

}  // namespace warpstep::md::cuda
