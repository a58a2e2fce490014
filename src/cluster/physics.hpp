#pragma once

#include <array>
#include <cstddef>

#include "cluster/terms.hpp"
#include "core/scalar_math.hpp"

/// The formulas for floats and doubles. They have a namespace of their own so that
/// argument-dependent lookup does not offer them to the vector copies.
namespace warpstep::cluster::physics {

using scalar::fma;
using scalar::max;
using scalar::min;
using scalar::select;

WARPSTEP_INLINE float reciprocal(float value) { return scalar::reciprocal(value); }
WARPSTEP_INLINE float reciprocal_sqrt(float value) { return scalar::reciprocal_sqrt(value); }

/// It only ranks neighbours, for which the GPU's estimate of 20 bits is enough.
WARPSTEP_INLINE double reciprocal(double value) {
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(value));
  return value;
#else
  return scalar::reciprocal(value);
#endif
}

/// On the GPU, one step of third order from such an estimate, with no branch for special values.
WARPSTEP_INLINE double reciprocal_sqrt(double value) {
#ifdef __CUDA_ARCH__
  double estimate;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(value));
  const double error = fma(-value * estimate, estimate, 1.0);
  return fma(estimate * error, fma(0.375, error, 0.5), estimate);
#else
  return scalar::reciprocal_sqrt(value);
#endif
}

#include "cluster/physics/gravity.inc"

}  // namespace warpstep::cluster::physics
