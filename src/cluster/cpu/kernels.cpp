// Highway compiles this file once for each target.

#include "cluster/cpu/kernels.hpp"

#include <type_traits>
#include <utility>

#include "cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cluster/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpstep::cluster::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#include "cpu/pack.inc"

template <class Real>
WARPSTEP_INLINE Pack<Real> reciprocal(Pack<Real> a) {
  return Pack<Real>(1) / a;
}

template <class Real>
WARPSTEP_INLINE Pack<Real> reciprocal_sqrt(Pack<Real> a) {
#if HWY_TARGET == HWY_AVX3
  // At this width the divider would take longer than the rest of the pair. The estimate has 14
  // bits, and each of Newton's steps doubles them.
  const auto refine = [&](Pack<Real> y) HWY_ATTR {
    return y * fma(Pack<Real>(-0.5) * y, a * y, Pack<Real>(1.5));
  };
  if constexpr (std::is_same_v<Real, float>) {
    return refine(Pack<Real>(hn::ApproximateReciprocalSqrt(a.vector)));
  } else {
    return refine(
        refine(Pack<Real>(hn::Vec512<double>{_mm512_maskz_rsqrt14_pd(0xFF, a.vector.raw)})));
  }
#else
  return reciprocal(sqrt(a));
#endif
}

#include "cluster/physics/gravity.inc"

template <class Real>
WARPSTEP_INLINE Vec3<Pack<Real>> load(const Vec3<Column<Real>>& columns, std::size_t first) {
  return {load(&columns.x[first]), load(&columns.y[first]), load(&columns.z[first])};
}

/// Returns what was lost in rounding.
template <class Real>
WARPSTEP_INLINE Pack<double> store_rounded(Pack<double> value, Real* to) {
  if constexpr (std::is_same_v<Real, double>) {
    hn::Store(value.vector, real_tag<double>, to);
    return Pack<double>(0);
  } else {
    constexpr hn::Rebind<float, hn::ScalableTag<double>> half;
    const auto rounded = hn::DemoteTo(half, value.vector);
    hn::Store(rounded, half, to);
    return value - Pack<double>(hn::PromoteTo(real_tag<double>, rounded));
  }
}

template <class Real>
void predict_groups(std::span<const OrbitGroup> orbits, double time, PointGroup<Real>* points) {
  for (const OrbitGroup& from : orbits) {
    PointGroup<Real>& to = *points++;
    for (std::size_t first = 0; first < group_size; first += lanes<double>) {
      const Pack<double> elapsed = Pack<double>(time) - load(&from.time[first]);
      HWY_UNROLL(3)
      for (int axis = 0; axis < 3; ++axis) {
        auto [position, velocity] =
            predict(load(&from.position[axis][first]), load(&from.velocity[axis][first]),
                    load(&from.acceleration[axis][first]), load(&from.jerk[axis][first]), elapsed);
        store_rounded(velocity, &to.velocity[axis][first]);
        const Pack<double> remainder = store_rounded(position, &to.position[axis][first]);
        if constexpr (splits_positions<Real>) store_rounded(remainder, &to.remainder[axis][first]);
      }
    }
  }
}

template <class Real, std::size_t... term>
WARPSTEP_INLINE std::array<Pack<Real>, sizeof...(term)> zeros(std::index_sequence<term...>) {
  return {Pack<Real>(0.0 * term)...};
}

template <class Real>
WARPSTEP_INLINE Pair<Pack<Real>> pair_of(const PointGroup<Real>& group, std::size_t first,
                                         const Probe<Real>& probe) {
  Vec3<Pack<Real>> position = load(group.position, first);
  Vec3<Pack<Real>> velocity = difference(load(group.velocity, first), broadcast(probe.velocity));
  if constexpr (splits_positions<Real>) {
    return {difference(position, load(group.remainder, first), broadcast(probe.position),
                       broadcast(probe.remainder)),
            velocity};
  } else {
    return {difference(position, broadcast(probe.position)), velocity};
  }
}

/// Each lane's best candidate, and how many sources came before its vector.
template <class Real>
WARPSTEP_INLINE void consider_lanes(Pack<Real> gaps, Pack<Real> passed, std::size_t first_slot,
                                    Candidate<double>& best) {
  const auto least = hn::MinOfLanes(real_tag<Real>, gaps.vector);
  if (!(hn::GetLane(least) < no_gap<Real>)) return;
  const Pack<Real> places = passed + Pack<Real>(hn::Iota(real_tag<Real>, 0));
  const Pack<Real> tied = select(hn::Eq(gaps.vector, least), places, Pack<Real>(no_gap<Real>));
  const auto place =
      static_cast<std::size_t>(hn::GetLane(hn::MinOfLanes(real_tag<Real>, tied.vector)));
  best.consider({hn::GetLane(least), static_cast<std::int32_t>(first_slot + place)});
}

template <class Real, Watch watch>
void add_leaf(std::span<const PointGroup<Real>> leaf, std::size_t first_slot,
              Real softening_squared, std::span<const Probe<Real>> probes, Total* totals) {
  using P = Pack<Real>;
  for (const Probe<Real>& probe : probes) {
    auto terms = zeros<Real>(std::make_index_sequence<term_count<watch>>());
    P best_gap(no_gap<Real>), best_passed(0), passed(0);
    for (const PointGroup<Real>& group : leaf) {
      for (std::size_t first = 0; first < group_size; first += lanes<Real>) {
        Pair<P> pair = pair_of(group, first, probe);
        const Mask<Real> is_self = hn::RebindMask(
            real_tag<Real>,
            hn::Eq(load(&group.label[first]), hn::Set(fixed_tag<Real>, probe.label)));
        pair.add_to(terms, load(&group.mass[first]), P(softening_squared), is_self);
        if constexpr (watch != Watch::none) {
          const P gap = pair.template gap<watch>(P(probe.look_back),
                                                 P(probe.radius) + load(&group.radius[first]));
          const Mask<Real> better = hn::AndNot(is_self, gap < best_gap);
          best_gap = select(better, gap, best_gap);
          best_passed = select(better, passed, best_passed);
          passed = passed + P(lanes<Real>);
        }
      }
    }
    Total& total = *totals++;
    HWY_UNROLL(10)
    for (std::size_t term = 0; term < terms.size(); ++term) {
      total.terms[term] += hn::GetLane(hn::SumOfLanes(real_tag<Real>, terms[term].vector));
    }
    if constexpr (watch != Watch::none)
      consider_lanes(best_gap, best_passed, first_slot, total.neighbor);
  }
}

template <class Real>
constexpr Kernels<Real> kernels = {
    predict_groups<Real>,
    {add_leaf<Real, Watch::none>, add_leaf<Real, Watch::nearest>, add_leaf<Real, Watch::swept>}};

void choose(Kernels<float>& mixed, Kernels<double>& full) {
  mixed = kernels<float>;
  full = kernels<double>;
}

}  // namespace warpstep::cluster::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpstep::cluster::cpu {

HWY_EXPORT(choose);

template <class Real>
Kernels<Real> kernels_for(const std::string& target) {
  std::pair<Kernels<float>, Kernels<double>> both{};
  WARPSTEP_DISPATCH(choose, target)(both.first, both.second);
  return std::get<Kernels<Real>>(both);
}

template Kernels<float> kernels_for(const std::string&);
template Kernels<double> kernels_for(const std::string&);

}  // namespace warpstep::cluster::cpu
#endif
