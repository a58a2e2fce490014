#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cluster/force.hpp"
#include "core/portable.hpp"

/// The numbers that a sum over sources takes and gives, on every device.
namespace warpstep::cluster {

/// In single precision a position is the sum of two floats, so that near pairs keep their digits.
template <class Real>
inline constexpr bool splits_positions = std::is_same_v<Real, float>;

/// An empty slot has no mass and lies this far out, so that the loops need not test for it.
template <class Real>
inline constexpr Real nowhere = splits_positions<Real> ? 0x1p60 : 0x1p500;
/// No source is a neighbour with a gap as wide as this.
template <class Real>
inline constexpr Real no_gap = nowhere<Real>* nowhere<Real> / 4;

/// A target, as the loops see it.
template <class Real>
struct alignas(16) Probe {
  Vec3<Real> position;
  Real look_back;
  Vec3<Real> velocity;
  Real radius;
  Vec3<float> remainder;
  std::int32_t label;
};

/// A position rounded to `Real`, by Veltkamp's split. A cast there and back would do, but GCC 12's
/// vectoriser removes it.
template <class Real>
WARPSTEP_INLINE Vec3d coarse_part(Vec3d position) {
  if constexpr (!splits_positions<Real>) return position;
  const Vec3d scaled = (0x1p29 + 1) * position;
  return scaled - (scaled - position);
}

template <class Real>
WARPSTEP_INLINE Probe<Real> make_probe(Vec3d position, Vec3d velocity, std::int32_t label,
                                       double look_back, double radius) {
  const Vec3d coarse = coarse_part<Real>(position);
  return {vec_cast<Real>(coarse),    static_cast<Real>(look_back),       vec_cast<Real>(velocity),
          static_cast<Real>(radius), vec_cast<float>(position - coarse), label};
}

/// Acceleration, jerk, minus the potential, and under `Watch::swept` the moment.
template <Watch watch>
inline constexpr std::size_t term_count = watch == Watch::swept ? 10 : 7;

/// The best candidate for a neighbour. Ties go to the lower slot, so no order can change it.
template <class Real>
struct Candidate {
  Real gap = no_gap<Real>;
  std::int32_t slot = nobody;

  WARPSTEP_INLINE void consider(Candidate other) {
    if (other.gap < gap || (other.gap == gap && other.slot < slot)) *this = other;
  }
};

template <class Real, std::size_t count>
WARPSTEP_INLINE Force to_force(const std::array<Real, count>& terms, std::int32_t neighbor) {
  // The sum turns -0 into 0: where a sum is split decides whether a zero is ever added to it.
  const auto term = [&](std::size_t which) { return which < count ? terms[which] + 0.0 : 0.0; };
  return {.acceleration = {term(0), term(1), term(2)},
          .jerk = {term(3), term(4), term(5)},
          .potential = -term(6),
          .moment = {term(7), term(8), term(9)},
          .neighbor = neighbor};
}

}  // namespace warpstep::cluster
