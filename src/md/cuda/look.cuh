#pragma once

#include <array>
#include <cstdint>

#include "md/cuda/neighbors.cuh"
#include "md/cuda/sums.cuh"
#include "md/physics.hpp"

/// The totals in the log. They run only on steps that are logged.
namespace warpstep::md::cuda {

/// a_i b_j in the order of `Totals`.
__device__ inline std::array<double, 6> outer(double factor, const Vec3d& v) {
  const Vec3d scaled{factor * v.x, factor * v.y, factor * v.z};
  return {scaled.x * v.x, scaled.y * v.y, scaled.z * v.z,
          scaled.x * v.y, scaled.x * v.z, scaled.y * v.z};
}

template <class Real>
__device__ void report_overlap(const Job<Real>& job, const Clock<Real>& clock, const Tally& tally,
                               std::uint32_t particle) {
  atomicMax(&tally.result->overlapping_complement,
            ~job.particles.identities[clock.identity_side][particle].id);
}

template <class Real>
__device__ PairTerm<double> pair_term(const Job<Real>& job, const Tally& tally, double r2, int type,
                                      int other_type) {
  PairTerm<double> sum{};
#pragma unroll 1
  for (int layer = 0; layer < job.pairs.layers; ++layer) {
    const int index = (layer * job.pairs.types + type) * job.pairs.types + other_type;
    const PairEntry<double> entry = tally.entries[index];
    if (!(r2 < entry.cutoff2)) continue;
    const PairTerm<double> term = entry.force_shift == 0 ? physics::truncated_pair<false>(r2, entry)
                                                         : physics::truncated_pair<true>(r2, entry);
    sum.energy += term.energy + tally.energy_shifts[index];
    sum.force_over_r += term.force_over_r;
  }
  return sum;
}

/// False if the pair's terms, in quanta, are past summing.
__device__ __noinline__ inline bool add_large_pair(PairTerm<double> term, Vec3d r, Totals& totals) {
  const std::array<double, 6> parts = outer(term.force_over_r, r);
  if (!Total::holds(fabs(term.energy) + fabs(parts[0] + parts[1] + parts[2]))) return false;
  atomic_add(totals.energy, term.energy);
  for (int part = 0; part < 6; ++part) atomic_add(totals.virial[part], parts[part]);
  return true;
}

template <class Real>
__device__ void tally_pairs(const Job<Real>& job, const Clock<Real>& clock, const Tally& tally) {
  Totals& totals = tally.result->totals;
  const Point<Real>* points = job.particles.points[clock.side];
  const double quanta_per_energy = 1 / energy_quantum(clock.force_exponent);
  PartialTotal energy{};
  std::array<PartialTotal, 6> virial{};

  for_each_seat(job.particles.owned, job.list.lane_bits, [&](const Seat& seat) {
    const Point<Real> self = points[seat.particle];
    const auto add_pair = [&](std::uint32_t index, Point<Real> other) {
      if (index <= seat.particle) return;
      const Vec3d r = separation<true>(tally.metric, other.at, self.at);
      const double r2 = physics::squared_length(r);
      PairTerm<double> term = pair_term(job, tally, r2, self.type, other.type);
      term = {term.energy * quanta_per_energy, term.force_over_r * quanta_per_energy};
      if (PartialTotal::holds(fabs(term.energy) + fabs(term.force_over_r * r2))) {
        const std::array<double, 6> parts = outer(term.force_over_r, r);
        energy.add(nearest_integer(term.energy));
#pragma unroll
        for (int part = 0; part < 6; ++part) virial[part].add(nearest_integer(parts[part]));
      } else if (!add_large_pair(term, r, totals)) {
        report_overlap(job, clock, tally, seat.particle);
        report_overlap(job, clock, tally, index);
      }
    };
    for_each_neighbor(job.list, points, job.particles.owned, seat, add_pair);
  });

  const auto flush = [](const PartialTotal& share, Total& total) {
    BlockTotal block;
    block.add(share.over_warp());
    block.flush(total);
    __syncthreads();
  };
  flush(energy, totals.energy);
#pragma unroll
  for (int part = 0; part < 6; ++part) flush(virial[part], totals.virial[part]);
}

/// `side` holds the synchronised velocities.
template <class Real>
__device__ void tally_kinetic(const Job<Real>& job, const Clock<Real>& clock, const Tally& tally,
                              int side) {
  __shared__ Total block_totals[6];
  if (threadIdx.x < 6) block_totals[threadIdx.x] = {};
  __syncthreads();

  for_each_seat(job.particles.owned, 0, [&](const Seat& seat) {
    const Motion<Real> motion = job.particles.motions[side][seat.particle];
    const std::array<double, 6> parts =
        outer(motion.mass / kinetic_quantum, vec_cast<double>(motion.velocity));
    const bool summable = Total::holds(parts[0] + parts[1] + parts[2]);
    if (!summable) report_overlap(job, clock, tally, seat.particle);
#pragma unroll
    for (int part = 0; part < 6; ++part) {
      add_from_warp(seat.taken && summable ? parts[part] : 0.0, block_totals[part]);
    }
  });

  __syncthreads();
  if (threadIdx.x >= 6) return;
  Total& total = tally.result->totals.kinetic[threadIdx.x];
  for (std::size_t digit = 0; digit < total.digits.size(); ++digit) {
    atomic_add(total.digits[digit], block_totals[threadIdx.x].digits[digit]);
  }
}

}  // namespace warpstep::md::cuda
