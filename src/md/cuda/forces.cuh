#pragma once

#include <cstdint>
#include <cuda/std/limits>
#include <type_traits>

#include "md/cuda/neighbors.cuh"
#include "md/cuda/sums.cuh"
#include "md/pair_table.hpp"
#include "md/physics.hpp"

/// Pair forces, in quanta. There are three ways to add them up, and since all round the same terms
/// to the same integers, all give the same total.
namespace warpstep::md::cuda {

template <PairForm form>
inline constexpr bool may_be_tilted = form == PairForm::general;

/// Times `scale`, a power of two, which gives the same bits wherever it is multiplied in.
template <PairForm form, class Real>
__device__ Real force_over_r(const Pairs<Real>& pairs, Real scale, Real r2, int type,
                             int other_type) {
  if constexpr (form == PairForm::single) {
    PairEntry<Real> entry = pairs.first;  // Scaled once, outside the caller's loop.
    for (Real& coefficient : entry.coefficients) coefficient *= scale;
    return physics::truncated_pair<false>(r2, entry).force_over_r;
  } else if constexpr (form == PairForm::mixture) {
    const PairEntry<Real> entry = pairs.entries[type * pairs.types + other_type];
    return scale * physics::truncated_pair<false>(r2, entry).force_over_r;
  } else {
    const auto layer_force = [&](int layer) {
      const PairEntry<Real> entry =
          pairs.entries[(layer * pairs.types + type) * pairs.types + other_type];
      return physics::truncated_pair<true>(r2, entry).force_over_r;
    };
    Real sum = layer_force(0);
#pragma unroll 1
    for (int layer = 1; layer < pairs.layers; ++layer) sum += layer_force(layer);
    return scale * sum;
  }
}

/// Calls `visit(neighbour, term, |force / r|)` for this lane's share of a particle's list, with the
/// force on the particle in quanta, not yet rounded.
template <PairForm form, class Real, class Visit>
__device__ void for_each_term(const Job<Real>& job, const Context<Real>& context, const Seat& seat,
                              Visit visit) {
  const Point<Real>* points = job.particles.points[context.clock.side];
  const Point<Real> self = points[seat.particle];
  const Triangular<Real> metric = context.geometry.metric;
  const Real quanta_per_force = context.clock.quanta_per_force;
  for_each_neighbor(
      job.list, points, job.particles.owned, seat, [&](std::uint32_t index, Point<Real> other) {
        const Vec3<Real> r = separation<may_be_tilted<form>>(metric, other.at, self.at);
        const Real force = force_over_r<form>(job.pairs, quanta_per_force,
                                              physics::squared_length(r), self.type, other.type);
        const Real scale = index == seat.particle ? Real{0} : force;
        visit(index, Vec3<Real>{scale * r.x, scale * r.y, scale * r.z}, std::abs(scale));
      });
}

template <class Real>
__device__ bool summable(const Vec3<Real>& term) {
  return ForceSum::holds(term.x) && ForceSum::holds(term.y) && ForceSum::holds(term.z);
}

/// Not a number if a term was past summing, which the update reports as a blow-up.
template <class Real>
__device__ Vec3<Real> to_force(const ForceInbox& inbox) {
  if (inbox.past_summing != 0) return {::cuda::std::numeric_limits<Real>::quiet_NaN(), 0, 0};
  return vec_cast<Real>(Vec3d{inbox.sums.x.value(), inbox.sums.y.value(), inbox.sums.z.value()});
}

/// The rare path, kept out of line so that it costs the common one no registers.
template <PairForm form, class Real>
__device__ __noinline__ Vec3<Real> gather_wide(const Job<Real>& job, const Context<Real>& context,
                                               Seat seat) {
  ForceInbox inbox{};
  for_each_term<form>(job, context, seat, [&](std::uint32_t, const Vec3<Real>& term, Real) {
    if (!summable(term)) {
      inbox.past_summing = 1;
      return;
    }
#pragma unroll 1
    for (int axis = 0; axis < 3; ++axis) inbox.sums[axis].add(static_cast<double>(term[axis]));
  });
#pragma unroll 1
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t& digit : inbox.sums[axis].digits) digit = lane_sum(digit, job.list.lane_bits);
  }
  inbox.past_summing = lane_sum(inbox.past_summing, job.list.lane_bits);
  return to_force<Real>(inbox);
}

/// The force on a seat's particle from its full list. The whole warp calls this.
template <PairForm form, class Real>
__device__ Vec3<Real> gather_force(const Job<Real>& job, const Context<Real>& context,
                                   const Seat& seat) {
  using Narrow = std::make_unsigned_t<Fixed<Real>>;  // Unsigned, since partial sums may wrap.
  Vec3<Narrow> sum{};
  Real bound = 0;
  for_each_term<form>(job, context, seat, [&](std::uint32_t, const Vec3<Real>& term, Real size) {
    sum = {sum.x + nearest_integer(term.x), sum.y + nearest_integer(term.y),
           sum.z + nearest_integer(term.z)};
    bound += size;
  });
  for (std::uint32_t distance = 1U << job.list.lane_bits >> 1; distance > 0; distance >>= 1) {
    for (int axis = 0; axis < 3; ++axis)
      sum[axis] += __shfl_xor_sync(whole_warp, sum[axis], distance);
    bound += __shfl_xor_sync(whole_warp, bound, distance);
  }
  if (__all_sync(whole_warp, bound < job.pairs.narrow_limit)) {
    return vec_cast<Real>(vec_cast<Fixed<Real>>(sum));
  }
  return gather_wide<form>(job, context, seat);
}

template <class Real>
__device__ __noinline__ void deliver_large(Vec3<Real> term, ForceInbox& own, ForceInbox& other) {
  if (!summable(term)) {
    atomicOr(&own.past_summing, 1);
    atomicOr(&other.past_summing, 1);
    return;
  }
#pragma unroll 1
  for (int axis = 0; axis < 3; ++axis) {
    atomic_add(own.sums[axis], static_cast<double>(term[axis]));
    atomic_add(other.sums[axis], -static_cast<double>(term[axis]));
  }
}

/// Newton's third law: each pair is computed once, and its force delivered to both inboxes.
template <PairForm form, class Real>
__device__ void scatter_forces(const Job<Real>& job, const Context<Real>& context) {
  ForceInbox* inboxes = job.particles.inboxes;
  for_each_seat(job.particles.owned, job.list.lane_bits, [&](const Seat& seat) {
    Vec3<std::int64_t> own{};
    Real bound = 0;
    for_each_term<form>(job, context, seat,
                        [&](std::uint32_t other, const Vec3<Real>& term, Real size) {
                          if (other <= seat.particle || size == 0) return;
                          bound += size;
                          if (!(bound < job.pairs.narrow_limit)) {
                            deliver_large(term, inboxes[seat.particle], inboxes[other]);
                            return;
                          }
                          for (int axis = 0; axis < 3; ++axis) {
                            const std::int64_t quanta = nearest_integer(term[axis]);
                            own[axis] += quanta;
                            atomic_add(inboxes[other].sums[axis], -quanta);
                          }
                        });
    for (int axis = 0; axis < 3; ++axis) atomic_add(inboxes[seat.particle].sums[axis], own[axis]);
  });
}

template <class Real>
__device__ Vec3<Real> empty_inbox(ForceInbox& inbox) {
  const Vec3<Real> force = to_force<Real>(inbox);
  inbox = {};
  return force;
}

}  // namespace warpstep::md::cuda
