#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "core/fixed_point.hpp"
#include "core/portable.hpp"
#include "core/scalar_math.hpp"
#include "core/vec3.hpp"
#include "md/terms.hpp"

/// The formulas for floats and doubles. They have a namespace of their own so that
/// argument-dependent lookup does not offer them to the vector copies.
namespace warpstep::md::physics {

using scalar::abs;
using scalar::fma;
using scalar::max;
using scalar::min;
using scalar::reciprocal;
using scalar::reciprocal_sqrt;
using scalar::select;
using scalar::sqrt;

WARPSTEP_INLINE double exp(double x) { return std::exp(x); }
WARPSTEP_INLINE double log(double x) { return std::log(x); }
WARPSTEP_INLINE double sin(double x) { return std::sin(x); }
WARPSTEP_INLINE double cos(double x) { return std::cos(x); }

// The GPU's single instructions err by about 5e-7 for the arguments that potentials have.
#ifdef __CUDA_ARCH__
WARPSTEP_INLINE float exp(float x) { return __expf(x); }
WARPSTEP_INLINE float log(float x) { return __logf(x); }
WARPSTEP_INLINE float sin(float x) { return __sinf(x); }
WARPSTEP_INLINE float cos(float x) { return __cosf(x); }
#else
WARPSTEP_INLINE float exp(float x) { return std::exp(x); }
WARPSTEP_INLINE float log(float x) { return std::log(x); }
WARPSTEP_INLINE float sin(float x) { return std::sin(x); }
WARPSTEP_INLINE float cos(float x) { return std::cos(x); }
#endif

template <class To, class From>
WARPSTEP_INLINE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

/// How many of a number's last bits lie below a spline's knots.
template <class Real>
WARPSTEP_INLINE int bits_below_knots(int knot_bits) {
  return std::numeric_limits<Real>::digits - 1 - knot_bits;
}

/// The exponent and first `knot_bits` bits of the mantissa of x, plus the integer in `origin`.
template <class Real>
WARPSTEP_INLINE int knot_index(Real x, Real origin, int knot_bits) {
  return static_cast<int>((same_bits<Fixed<Real>>(x) >> bits_below_knots<Real>(knot_bits)) +
                          same_bits<Fixed<Real>>(origin));
}

/// The rest of the mantissa of x, from 0 up to 2^-knot_bits.
template <class Real>
WARPSTEP_INLINE Real past_knot(Real x, int knot_bits) {
  using Bits = Fixed<Real>;
  const Bits rest = (Bits{1} << bits_below_knots<Real>(knot_bits)) - 1;
  return same_bits<Real>((same_bits<Bits>(x) & rest) | same_bits<Bits>(Real{1})) - 1;
}

#include "md/physics/formulas.inc"

/// The `fetch` of a scalar. A piece whose value is not used is not loaded.
template <class Real>
struct FetchPiece {
  const Cubic<Real>* energy;
  const Cubic<Real>* force_over_r;

  WARPSTEP_INLINE PairTerm<Cubic<Real>> operator()(int knot) const {
    return {energy[knot], force_over_r[knot]};
  }
};

/// All that acts between two particles, the shifts' constants included.
template <class Real>
WARPSTEP_INLINE PairTerm<Real> sum_of_layers(const PairView<Real>& view, Real r2, int type,
                                             int other_type, Real diameter, Real other_diameter) {
  const FetchPiece<Real> fetch{view.energy_pieces, view.force_pieces};
  PairTerm<Real> sum{};
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (int index = 0; index < view.layer_count; ++index) {
    const int place = (index * view.types + type) * view.types + other_type;
    const Layer<Real> layer = view.layers[index];
    const LayerEntry<Real> entry = view.entries[place];
    const PairTerm<Real> term =
        layer_term(AnyPotential{}, layer, r2, entry, view.energy_shifts[place], diameter,
                   other_diameter, fetch);
    sum = {sum.energy + term.energy, sum.force_over_r + term.force_over_r};
  }
  return sum;
}

}  // namespace warpstep::md::physics
