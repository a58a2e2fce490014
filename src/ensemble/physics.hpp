#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <type_traits>

#include "core/portable.hpp"
#include "core/scalar_math.hpp"
#include "ensemble/job.hpp"

// WARPSTEP_APART marks a long or seldom used function, of which one copy is enough, and
// WARPSTEP_ROLLED a loop that is not worth unrolling.
#ifdef __CUDACC__
#define WARPSTEP_APART __host__ __device__ __noinline__ inline
#else
#define WARPSTEP_APART __attribute__((noinline, flatten)) inline
#endif
#ifdef __CUDA_ARCH__
#define WARPSTEP_ROLLED _Pragma("unroll 1")
#else
#define WARPSTEP_ROLLED
#endif

/// The formulas for doubles. They have a namespace of their own so that argument-dependent lookup
/// does not offer them to the vector copies.
namespace warpstep::ensemble::physics {

using Real = double;
using Flag = bool;

using scalar::abs;
using scalar::fma;
using scalar::max;
using scalar::min;
using scalar::select;
using scalar::sqrt;
using std::log;

WARPSTEP_INLINE bool any(bool flag) { return flag; }
WARPSTEP_INLINE double fnma(double a, double b, double c) { return fma(-a, b, c); }
WARPSTEP_INLINE double round(double a) { return std::rint(a); }
WARPSTEP_INLINE double lookup(const double* table, double index) {
  return table[static_cast<int>(index)];
}

// On the GPU, one third-order iteration takes the hardware's 20 bits to all 53. That is half the
// cost of a division, which also provides for zeros, infinities and subnormal numbers.
WARPSTEP_INLINE double reciprocal(double a) {
#ifdef __CUDA_ARCH__
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(a));
  const double error = fnma(a, estimate, 1.0);
  return fma(estimate, fma(error, error, error), estimate);
#else
  return 1 / a;
#endif
}

WARPSTEP_INLINE double reciprocal_sqrt(double a) {
#ifdef __CUDA_ARCH__
  double estimate;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(a));
  const double error = fnma(a * estimate, estimate, 1.0);
  return fma(estimate * error, fma(0.375, error, 0.5), estimate);
#else
  return 1 / sqrt(a);
#endif
}

#include "ensemble/physics/formulas.inc"

}  // namespace warpstep::ensemble::physics
