#pragma once

#include <cstdint>
#include <type_traits>

#include "core/portable.hpp"

/// A coordinate is a signed integer whose whole range spans the box, from -1/2 to 1/2. Overflow is
/// then the periodic wrap, and a wrapped difference is the minimum image, exactly.
namespace warpstep {

/// The integer that goes with a floating-point type, for coordinates and for narrow sums.
template <class Real>
using Fixed = std::conditional_t<std::is_same_v<Real, float>, std::int32_t, std::int64_t>;

template <class Real>
inline constexpr int fixed_bits = 8 * sizeof(Fixed<Real>);

template <class Integer>
WARPSTEP_INLINE constexpr Integer wrapping_add(Integer a, Integer b) {
  using Unsigned = std::make_unsigned_t<Integer>;
  return static_cast<Integer>(static_cast<Unsigned>(a) + static_cast<Unsigned>(b));
}

template <class Integer>
WARPSTEP_INLINE constexpr Integer wrapping_subtract(Integer a, Integer b) {
  using Unsigned = std::make_unsigned_t<Integer>;
  return static_cast<Integer>(static_cast<Unsigned>(a) - static_cast<Unsigned>(b));
}

/// The change of image count (-1, 0 or 1) on a move of less than half the box.
template <class Integer>
WARPSTEP_INLINE constexpr int faces_crossed(Integer from, Integer to) {
  if (wrapping_subtract(to, from) >= 0) return to < from ? 1 : 0;
  return to > from ? -1 : 0;
}

/// States hold 64-bit coordinates; a 32-bit coordinate is the upper half of one.
template <class Real>
WARPSTEP_INLINE constexpr Fixed<Real> narrow_coordinate(std::int64_t coordinate) {
  return static_cast<Fixed<Real>>(coordinate >> (64 - fixed_bits<Real>));
}

template <class Integer>
WARPSTEP_INLINE constexpr std::int64_t widen_coordinate(Integer coordinate) {
  return static_cast<std::int64_t>(coordinate) << (64 - 8 * sizeof(Integer));
}

}  // namespace warpstep
