#pragma once

#include <array>
#include <cstdint>

#include "md/cuda/batch.cuh"
#include "md/cuda/staged.cuh"
#include "md/cuda/upkeep.cuh"
#include "md/look.hpp"

/// What the log and the frames show. It runs only on the steps that they want, and changes nothing.
namespace warpstep::md::cuda {

using LookSums = BlockSums<Tally::count>;

/// a_i b_j in the order of `Totals`.
__device__ inline std::array<double, 6> outer(double factor, const Vec3d& v) {
  const Vec3d scaled{factor * v.x, factor * v.y, factor * v.z};
  return {scaled.x * v.x, scaled.y * v.y, scaled.z * v.z,
          scaled.x * v.y, scaled.x * v.z, scaled.y * v.z};
}

template <class Real>
__device__ void report_overlap(const Job<Real>& job, const Clock<Real>& clock, Tally& tally,
                               std::uint32_t particle) {
  atomicMax(&tally.overlapping_complement,
            ~job.particles.identities[clock.identity_side][particle].id);
}

template <class Real>
__device__ PairTerm<double> lennard_jones_term(const Look<Real>& look, double r2, int type,
                                               int other_type) {
  const int index = type * look.pairs.types + other_type;
  const PairEntry<double> entry = look.entries[index];
  if (!(r2 < entry.cutoff2)) return {};
  const PairTerm<double> term = entry.force_shift == 0 ? physics::truncated_pair<false>(r2, entry)
                                                       : physics::truncated_pair<true>(r2, entry);
  return {term.energy + look.pairs.energy_shifts[index], term.force_over_r};
}

/// False if the pair's terms, in quanta, are past summing.
__device__ __noinline__ inline bool add_large_pair(PairTerm<double> term, Vec3d r, Tally& tally) {
  const std::array<double, 6> parts = outer(term.force_over_r, r);
  if (!Total::holds(fabs(term.energy) + fabs(parts[0] + parts[1] + parts[2]))) return false;
  atomic_add(tally.sums[Tally::energy], term.energy);
#pragma unroll 1
  for (int part = 0; part < 6; ++part) atomic_add(tally.sums[Tally::virial + part], parts[part]);
  return true;
}

template <bool lennard_jones, class Real, class Seats>
__device__ void tally_pairs(const Job<Real>& job, const Clock<Real>& clock, const Look<Real>& look,
                            Seats seats) {
  const Identity* identities = job.particles.identities[clock.identity_side];
  const Point<Real>* points = job.particles.points[clock.side];
  const double quanta_per_energy = 1 / energy_quantum(clock.force_exponent);
  PartialTotal energy{};
  std::array<PartialTotal, 6> virial{};

  seats.for_forces(job.list, [&](const Seat& seat) {
    const Point<Real> self = points[seat.particle];
    const double diameter = lennard_jones ? 0 : diameter_of(job, clock, seat.particle);
    const auto add_pair = [&](std::uint32_t index, Point<Real> other) {
      if (!seats.tallies(identities, seat.particle, index)) return;
      const Vec3d r = separation<true>(look.metric, other.at, self.at);
      const double r2 = physics::squared_length(r);
      PairTerm<double> term{};
      if constexpr (lennard_jones) {
        term = lennard_jones_term(look, r2, self.type, other.type);
      } else {
        term = physics::sum_of_layers<double>(look.pairs, r2, self.type, other.type, diameter,
                                              diameter_of(job, clock, index));
      }
      term = {term.energy * quanta_per_energy, term.force_over_r * quanta_per_energy};
      if (PartialTotal::holds(fabs(term.energy) + fabs(term.force_over_r * r2))) {
        const std::array<double, 6> parts = outer(term.force_over_r, r);
        energy.add(nearest_integer(term.energy));
#pragma unroll
        for (int part = 0; part < 6; ++part) virial[part].add(nearest_integer(parts[part]));
      } else if (!add_large_pair(term, r, *look.tally)) {
        report_overlap(job, clock, *look.tally, seat.particle);
        report_overlap(job, clock, *look.tally, index);
      }
    };
    for_each_neighbor<lennard_jones>(job.list, points, job.particles.count, seat, add_pair);
  });

  LookSums::add_shares(Tally::energy, energy);
#pragma unroll
  for (int part = 0; part < 6; ++part) LookSums::add_shares(Tally::virial + part, virial[part]);
}

/// The subject has its sight's velocity. The whole warp calls this.
template <class Real>
__device__ void tally_seat(const Job<Real>& job, const Context<Real>& context,
                           const Look<Real>& look, const Seat& seat, const Subject<Real>& subject,
                           const Vec3i& image) {
  bool summable = true;
  const auto add = [&](int sum, double term) {
    summable &= LookSums::add_terms(sum, seat.taken ? term / kinetic_quantum : 0.0);
  };
  const std::array<double, 6> parts = outer(subject.mass, vec_cast<double>(subject.velocity));
#pragma unroll
  for (int part = 0; part < 6; ++part) add(Tally::kinetic + part, parts[part]);
  if (!job.integrator.plain) {
    tally_particle(scene_of(job, context), look.terms, look.metric, subject, image,
                   Locate<Real>{job, context.clock},
                   [&](int sum, double term) { add(Tally::others + sum, term); });
  }
  if (!summable) atomicMax(&look.tally->overlapping_complement, ~subject.id);
}

/// The whole warp calls this.
template <class Real>
__device__ void see_seat(const Job<Real>& job, const Context<Real>& context, const Look<Real>& look,
                         const Seat& seat) {
  const Clock<Real>& clock = context.clock;
  Subject<Real> subject = subject_of(job, clock, seat.particle, take_load(job, seat).force);
  const Sight<Real> sight = see_particle(scene_of(job, context), subject, Locate<Real>{job, clock});
  subject.velocity = sight.velocity;
  const Point<Real> anchor = job.particles.anchors[seat.particle];
  Vec3i image = job.particles.identities[clock.identity_side][seat.particle].image;
  for (int axis = 0; axis < 3; ++axis)
    image[axis] += faces_crossed(anchor.at[axis], subject.at[axis]);

  if (look.tally != nullptr) tally_seat(job, context, look, seat, subject, image);
  if (!seat.taken) return;
  if (look.tally != nullptr && job.integrator.minimizes) {
    // Numbers that are not negative are in the order of their bits.
    atomicMax(&look.tally->max_force2_bits,
              __double_as_longlong(fabs(double{sight.mobile_force2})));
  }
  if (look.sighted != nullptr) look.sighted[subject.id] = {subject.at, sight.velocity, image};
  if (look.forces != nullptr) look.forces[subject.id] = sight.force;
}

/// The whole grid calls this, just after a barrier. `sum_pairs` is as for `staged_step`.
template <class Real, class SumPairs, class Seats = EverySeat>
__device__ void take_look(const Job<Real>& job, Context<Real>& context, const Look<Real>& look,
                          SumPairs sum_pairs, Seats seats = {}) {
  if (context.clock.halt != Halt::running) return;  // There is no list.
  LookSums::clear();
  change_clock([&] {
    job.integrator.set_look_rule(context.rule, context.clock.now, context.clock.force_exponent);
  });
  sum_pairs();
  seats.for_moves(job.list, [&](const Seat& seat) { see_seat(job, context, look, seat); });
  if (look.tally == nullptr) return;

  if (job.pairs.loop < Loop::single_spline) {
    tally_pairs<true>(job, context.clock, look, seats);
  } else {
    tally_pairs<false>(job, context.clock, look, seats);
  }
  __syncthreads();
  LookSums::flush(look.tally->sums);
  if (leads_grid()) look.tally->step = context.clock.now.step;
  system_barrier();
  if (blockIdx.x != 0) return;
  copy_in_block(*look.tally, *look.receipt);
  clear_in_block(*look.tally);
}

/// Looks are rare, so a few loops stand in for the rest.
__device__ inline Loop loop_for_looks(Loop loop) {
  if (loop == Loop::single) return loop;
  if (loop < Loop::single_spline) return Loop::lennard_jones;
  return loop < Loop::layer ? Loop::spline : Loop::general;
}

/// All of a kernel that only looks.
template <class Real, class Seats>
__device__ void look_from_start(const Job<Real>& job, const Look<Real>& look, Seats seats) {
  share_pieces(job.pairs);
  Context<Real>& context = load_shared(job.system->context);
  const auto sum_pairs = [&] {
    leave_loads<Loop::single, Loop::lennard_jones, Loop::spline, Loop::general>(
        job, context, loop_for_looks(job.pairs.loop), seats);
  };
  take_look(job, context, look, sum_pairs, seats);
}

}  // namespace warpstep::md::cuda
