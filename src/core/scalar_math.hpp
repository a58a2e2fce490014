#pragma once

#include <cmath>

#include "core/portable.hpp"

/// The vocabulary of formulas that are generic over the number type, for float and double. A
/// vector `Pack` offers the same names.
namespace warpstep::scalar {

using std::abs;
using std::fma;
using std::sqrt;

template <class Real>
WARPSTEP_INLINE Real select(bool condition, Real if_true, Real if_false) {
  return condition ? if_true : if_false;
}

/// Which of the two they give for a NaN differs between devices.
template <class Real>
WARPSTEP_INLINE Real min(Real a, Real b) {
#ifdef __CUDA_ARCH__
  return std::fmin(a, b);
#else
  return a < b ? a : b;
#endif
}
template <class Real>
WARPSTEP_INLINE Real max(Real a, Real b) {
#ifdef __CUDA_ARCH__
  return std::fmax(a, b);
#else
  return a > b ? a : b;
#endif
}

WARPSTEP_INLINE double reciprocal(double value) { return 1 / value; }
WARPSTEP_INLINE double reciprocal_sqrt(double value) { return 1 / std::sqrt(value); }

// On the GPU these are single instructions, good to about one unit in the last place.
WARPSTEP_INLINE float reciprocal(float value) {
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return 1 / value;
#endif
}

WARPSTEP_INLINE float reciprocal_sqrt(float value) {
#ifdef __CUDA_ARCH__
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return 1 / std::sqrt(value);
#endif
}

/// Good to 20 bits on the GPU, where it is one instruction.
WARPSTEP_INLINE double rough_reciprocal(double value) {
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(value));
  return value;
#else
  return 1 / value;
#endif
}

// On the GPU, one third-order iteration takes the hardware's 20 bits to all 53. That is half the
// cost of a division, which also provides for zeros, infinities and subnormal numbers.
WARPSTEP_INLINE double quick_reciprocal(double value) {
#ifdef __CUDA_ARCH__
  const double estimate = rough_reciprocal(value);
  const double error = fma(-value, estimate, 1.0);
  return fma(estimate, fma(error, error, error), estimate);
#else
  return 1 / value;
#endif
}

WARPSTEP_INLINE double quick_reciprocal_sqrt(double value) {
#ifdef __CUDA_ARCH__
  double estimate;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(value));
  const double error = fma(-(value * estimate), estimate, 1.0);
  return fma(estimate * error, fma(0.375, error, 0.5), estimate);
#else
  return 1 / std::sqrt(value);
#endif
}

}  // namespace warpstep::scalar
