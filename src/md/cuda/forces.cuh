#pragma once

#include <array>
#include <cstdint>
#include <cuda/std/limits>
#include <type_traits>

#include "md/cuda/pair_terms.cuh"
#include "md/cuda/sums.cuh"

/// Pair forces, in quanta. There are two ways to add them up, and since both round the same terms
/// to the same integers, both give the same total.
namespace warpstep::md::cuda {

template <class Real>
struct PairLoad {
  Vec3<Real> force;
  Vec3<Real> virial;  ///< r_a f_a, times `Pairs::virial_scale`. Zero without a barostat.
};

template <Loop loop, class Real>
__device__ bool sums_virial(const Pairs<Real>& pairs) {
  return loop == Loop::lennard_jones_virial || (loop >= Loop::layer && pairs.virial_scale != 0);
}

template <class Real>
__device__ bool summable(const Vec3<Real>& term) {
  return ForceSum::holds(term.x) && ForceSum::holds(term.y) && ForceSum::holds(term.z);
}

/// The rare path, kept out of line so that it costs the common one no registers. If a term is past
/// summing it is not a number, which the update reports as a blow-up; and so on every axis, since
/// any may be frozen.
template <Loop loop, class Real>
__device__ __noinline__ Vec3<Real> gather_wide(const Job<Real>& job, const Context<Real>& context,
                                               Seat seat, bool virial) {
  Vec3<ForceSum> sums{};
  std::uint32_t past_summing = 0;
  for_each_term<loop, false>(job, context, seat, [&](std::uint32_t, const Term<Real>& term) {
    const Vec3<Real> part = virial ? term.virial(job.pairs) : term.force();
    if (!summable(part)) {
      past_summing = 1;
      return;
    }
#pragma unroll 1
    for (int axis = 0; axis < 3; ++axis) sums[axis].add(static_cast<double>(part[axis]));
  });
#pragma unroll 1
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t& digit : sums[axis].digits) digit = lane_sum(digit, seat.lane_bits);
  }
  constexpr Real nan = ::cuda::std::numeric_limits<Real>::quiet_NaN();
  if (lane_sum(past_summing, seat.lane_bits) != 0) return {nan, nan, nan};
  return vec_cast<Real>(Vec3d{sums.x.value(), sums.y.value(), sums.z.value()});
}

/// A vector's sum in integers as wide as the coordinates.
template <class Real>
class NarrowSum {
 public:
  __device__ void add(const Vec3<Real>& term) {
    for (int axis = 0; axis < 3; ++axis) sum_[axis] += nearest_integer(term[axis]);
  }

  /// Adds the sum of the lane whose number differs by `distance`.
  __device__ void exchange(std::uint32_t distance) {
    for (int axis = 0; axis < 3; ++axis) {
      sum_[axis] += __shfl_xor_sync(whole_warp, sum_[axis], distance);
    }
  }

  [[nodiscard]] __device__ Vec3<Real> value() const {
    return vec_cast<Real>(vec_cast<Fixed<Real>>(sum_));
  }

 private:
  Vec3<std::make_unsigned_t<Fixed<Real>>> sum_{};  // Unsigned, since partial sums may wrap.
};

/// The load on a seat's particle from its list. It returns false, in every lane, if a sum may
/// have overflowed. The whole warp calls this.
template <Loop loop, class Real>
__device__ bool gather_narrow(const Job<Real>& job, const Context<Real>& context, const Seat& seat,
                              PairLoad<Real>& load) {
  const bool with_virial = sums_virial<loop>(job.pairs);
  NarrowSum<Real> force, virial;
  Real bound = 0;
  for_each_term<loop>(job, context, seat, [&](std::uint32_t, const Term<Real>& term) {
    force.add(term.force());
    if (with_virial) virial.add(term.virial(job.pairs));
    bound += std::abs(term.force_over_r);
  });
  for (std::uint32_t distance = 1U << seat.lane_bits >> 1; distance > 0; distance >>= 1) {
    force.exchange(distance);
    if (with_virial) virial.exchange(distance);
    bound += __shfl_xor_sync(whole_warp, bound, distance);
  }
  load = {force.value(), virial.value()};
  return __all_sync(whole_warp, bound < job.pairs.narrow_limit);
}

/// The whole warp calls this.
template <Loop loop, class Real>
__device__ Vec3<Real> gather_force(const Job<Real>& job, const Context<Real>& context,
                                   const Seat& seat) {
  PairLoad<Real> load;
  if (gather_narrow<loop>(job, context, seat, load)) return load.force;
  return gather_wide<loop>(job, context, seat, false);
}

template <class Real>
__device__ void store_load(const Job<Real>& job, const Seat& seat, const PairLoad<Real>& load) {
  if (!seat.leads()) return;
  job.particles.loads[seat.particle] = load.force;
  if (job.pairs.virial_scale == 0) return;
  job.particles.loads[job.particles.count + seat.particle] = load.virial;
}

/// Sums again where a load was left as not a number. The whole block calls this.
template <class Real, class Seats>
__device__ __noinline__ void mend_loads(const Job<Real>& job, const Context<Real>& context,
                                        Seats seats) {
  seats.for_forces(job.list, [&](const Seat& seat) {
    if (!__any_sync(whole_warp, isnan(job.particles.loads[seat.particle].x))) return;
    PairLoad<Real> load{gather_wide<Loop::rare>(job, context, seat, false), {}};
    if (job.pairs.virial_scale != 0)
      load.virial = gather_wide<Loop::rare>(job, context, seat, true);
    store_load(job, seat, load);
  });
  __syncthreads();
}

/// Leaves the loads on a block's own particles in memory, for `take_load`. The whole block calls
/// this, with one of `loops`.
template <Loop... loops, class Real, class Seats = EverySeat>
__device__ void leave_loads(const Job<Real>& job, const Context<Real>& context, Loop chosen,
                            Seats seats = {}) {
  const Particles<Real>& particles = job.particles;
  bool overflowed = false;
  with_loop<loops...>(chosen, [&](auto known) {
    constexpr Loop loop = decltype(known)::value;
    seats.template for_forces<may_be_tiered<loop>>(job.list, [&](const Seat& seat) {
      prefetch(particles.identities[context.clock.identity_side] + seat.particle);
      prefetch(particles.motions[context.clock.side] + seat.particle);
      prefetch(particles.anchors + seat.particle);
      PairLoad<Real> load;
      if (!gather_narrow<loop>(job, context, seat, load)) {
        load.force.x = ::cuda::std::numeric_limits<Real>::quiet_NaN();
        overflowed = true;
      }
      store_load(job, seat, load);
    });
  });
  if (__syncthreads_or(overflowed)) mend_loads(job, context, seats);
}

/// The same with the job's own loop, whichever that is.
template <class Real, class Seats = EverySeat>
__device__ void leave_any_loads(const Job<Real>& job, const Context<Real>& context,
                                Seats seats = {}) {
  leave_loads<Loop::single, Loop::mixture, Loop::lennard_jones, Loop::lennard_jones_virial,
              Loop::single_spline, Loop::spline, Loop::layer, Loop::dpd, Loop::general>(
      job, context, job.pairs.loop, seats);
}

template <class Real>
__device__ PairLoad<Real> take_load(const Job<Real>& job, const Seat& seat) {
  if (!seat.taken) return {};
  const Vec3<Real>* loads = job.particles.loads + seat.particle;
  return {loads[0], job.pairs.virial_scale != 0 ? loads[job.particles.count] : Vec3<Real>{}};
}

}  // namespace warpstep::md::cuda
