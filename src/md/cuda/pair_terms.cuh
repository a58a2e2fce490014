#pragma once

#include <cstdint>
#include <type_traits>

#include "md/cuda/neighbors.cuh"
#include "md/physics.hpp"
#include "md/step_rule.hpp"
#include "md/vectors.hpp"

namespace warpstep::md::physics {
#include "md/methods/pair_friction.inc"
}  // namespace warpstep::md::physics

/// The force between two particles, in each of the loops that are compiled.
namespace warpstep::md::cuda {

template <Loop loop>
inline constexpr bool may_be_tilted =
    loop != Loop::single&& loop != Loop::mixture&& loop != Loop::single_spline;

template <Loop loop>
inline constexpr bool may_be_tiered = loop != Loop::single&& loop != Loop::single_spline;

/// Calls `visit` with the loop as a constant. It must be one of those listed.
template <Loop first, Loop... rest, class Visit>
__device__ void with_loop(Loop loop, Visit visit) {
  if constexpr (sizeof...(rest) > 0) {
    if (loop != first) return with_loop<rest...>(loop, visit);
  }
  visit(std::integral_constant<Loop, first>{});
}

__device__ inline unsigned char* dynamic_shared() {
  extern __shared__ __align__(32) unsigned char bytes[];
  return bytes;
}

template <class Real>
__device__ Cubic<Real>* shared_pieces() {
  return reinterpret_cast<Cubic<Real>*>(dynamic_shared());
}

/// Each lane wants another piece of a spline, which shared memory serves faster than the cache. A
/// barrier must follow.
template <class Real>
__device__ void share_pieces(const Pairs<Real>& pairs) {
  for_each_in_block(pairs.shared_pieces, [&](std::uint32_t piece) {
    shared_pieces<Real>()[piece] = pairs.view.force_pieces[piece];
  });
}

/// Every potential in one function, for the paths that are too rare to be worth their code.
template <class Real>
__device__ __noinline__ Real any_force_over_r(const PairView<Real>& view, Real r2, int type,
                                              int other_type, Real diameter, Real other_diameter) {
  return physics::sum_of_layers(view, r2, type, other_type, diameter, other_diameter).force_over_r;
}

template <class Real>
__device__ Real diameter_of(const Job<Real>& job, const Clock<Real>& clock,
                            std::uint32_t particle) {
  const Real* diameters = job.particles.diameters[clock.identity_side];
  return diameters != nullptr ? diameters[particle] : Real{0};
}

/// Gives one particle's force over the distance, in quanta, from each of its neighbours. A quantum
/// is a power of two, which gives the same bits wherever it is multiplied in.
template <Loop loop, class Real, class Potential>
class ForceLaw {
 public:
  __device__ ForceLaw(const Job<Real>& job, const Context<Real>& context, std::uint32_t particle,
                      int type)
      : job_(job),
        context_(context),
        particle_(particle),
        type_(type),
        scale_(context.clock.quanta_per_force) {
    if constexpr (loop >= Loop::layer) diameter_ = diameter_of(job, context.clock, particle);
  }

  __device__ Real operator()(std::uint32_t other, int other_type, const Vec3<Real>& r) const {
    const Pairs<Real>& pairs = job_.pairs;
    const Real r2 = physics::squared_length(r);
    if constexpr (loop == Loop::single) {
      PairEntry<Real> entry = pairs.first;  // Scaled once, outside the caller's loop.
      for (Real& coefficient : entry.coefficients) coefficient *= scale_;
      return physics::truncated_pair<false>(r2, entry).force_over_r;
    } else if constexpr (loop == Loop::single_spline) {
      return scale_ * spline_force(r2, pairs.first, shared_pieces<Real>());
    } else if constexpr (loop < Loop::layer) {
      const PairEntry<Real> entry = pairs.entries[type_ * pairs.view.types + other_type];
      if constexpr (loop == Loop::spline) {
        const bool shared = pairs.shared_pieces > 0;
        return scale_ *
               spline_force(r2, entry, shared ? shared_pieces<Real>() : pairs.view.force_pieces);
      } else {
        return scale_ * physics::truncated_pair<loop != Loop::mixture>(r2, entry).force_over_r;
      }
    } else {
      Real force = layers_force(r2, other_type, diameter_of(job_, context_.clock, other));
      if (loop != Loop::layer && r2 < pairs.friction_cutoff2) {
        force += friction(other, other_type, r, r2);
      }
      return scale_ * force;
    }
  }

 private:
  __device__ Real spline_force(Real r2, const PairEntry<Real>& entry,
                               const Cubic<Real>* pieces) const {
    const auto fetch = [=](int knot) { return PairTerm<Cubic<Real>>{{}, pieces[knot]}; };
    return physics::spline_pair(r2, entry, job_.pairs.knot_bits, fetch).force_over_r;
  }

  __device__ Real layers_force(Real r2, int other_type, Real other_diameter) const {
    const PairView<Real>& view = job_.pairs.view;
    if constexpr (loop == Loop::rare) {
      return any_force_over_r(view, r2, type_, other_type, diameter_, other_diameter);
    } else if constexpr (loop == Loop::general) {
      return physics::sum_of_layers(view, r2, type_, other_type, diameter_, other_diameter)
          .force_over_r;
    } else {
      const LayerEntry<Real> entry = view.entries[type_ * view.types + other_type];
      const physics::FetchPiece<Real> fetch{view.energy_pieces, view.force_pieces};
      return physics::layer_term(Potential{}, job_.pairs.layer, r2, entry, Real{0}, diameter_,
                                 other_diameter, fetch)
          .force_over_r;
    }
  }

  __device__ Real friction(std::uint32_t other, int other_type, const Vec3<Real>& r,
                           Real r2) const {
    const Motion<Real>* motions = job_.particles.motions[context_.clock.side];
    const Identity* identities = job_.particles.identities[context_.clock.identity_side];
    const Motion<Real> own = motions[particle_], others = motions[other];
    const std::uint32_t id = job_.wiring.name_of(identities[particle_].id);
    const std::uint32_t other_id = job_.wiring.name_of(identities[other].id);
    const Real* drags = job_.wiring.pair_drags;
    const RandomBits bits =
        job_.integrator.pair_noise.bits(context_.rule.step, min(id, other_id), max(id, other_id));
    return physics::pair_friction(context_.rule.pair_friction, r, r2,
                                  vectors::operator-(own.velocity, others.velocity),
                                  Real{0.5} * (drags[type_] + drags[other_type]),
                                  static_cast<Real>(static_cast<std::int32_t>(bits[0])));
  }

  const Job<Real>& job_;
  const Context<Real>& context_;
  std::uint32_t particle_;
  int type_;
  Real scale_;
  Real diameter_ = 0;
};

/// What one neighbour adds to a particle's sums, in quanta and not yet rounded.
template <class Real>
struct Term {
  Vec3<Real> r;
  Real force_over_r;

  [[nodiscard]] __device__ Vec3<Real> force() const { return vectors::operator*(force_over_r, r); }
  /// No larger than the force, so that one bound serves both sums.
  [[nodiscard]] __device__ Vec3<Real> virial(const Pairs<Real>& pairs) const {
    return vectors::by_axis(vectors::operator*(pairs.virial_scale, r), force());
  }
};

/// Calls `visit(neighbour, term)` for this lane's share of a particle's list.
template <Loop loop, bool unrolled = (loop < Loop::layer), class Real, class Visit>
__device__ void for_each_term(const Job<Real>& job, const Context<Real>& context, const Seat& seat,
                              Visit visit) {
  const Point<Real>* points = job.particles.points[context.clock.side];
  const Point<Real> self = points[seat.particle];
  const Triangular<Real> metric = context.geometry.metric;
  const auto walk = [&](auto potential) {
    const ForceLaw<loop, Real, decltype(potential)> law(job, context, seat.particle, self.type);
    for_each_neighbor<unrolled>(
        job.list, points, job.particles.count, seat, [&](std::uint32_t index, Point<Real> other) {
          const Vec3<Real> r = separation<may_be_tilted<loop>>(metric, other.at, self.at);
          const Real force = law(index, other.type, r);
          visit(index, Term<Real>{r, index == seat.particle ? Real{0} : force});
        });
  };
  if constexpr (loop == Loop::layer) {
    physics::with_potential(job.pairs.layer.potential, walk);
  } else {
    walk(std::conditional_t<loop == Loop::dpd, physics::Harmonic, physics::AnyPotential>{});
  }
}

}  // namespace warpstep::md::cuda
