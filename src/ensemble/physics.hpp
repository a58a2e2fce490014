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

WARPSTEP_INLINE double reciprocal(double a) { return scalar::quick_reciprocal(a); }
WARPSTEP_INLINE double reciprocal_sqrt(double a) { return scalar::quick_reciprocal_sqrt(a); }

#include "ensemble/physics/formulas.inc"

}  // namespace warpstep::ensemble::physics
