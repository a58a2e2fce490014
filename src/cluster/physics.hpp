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

WARPSTEP_INLINE double reciprocal_sqrt(double value) {
  return scalar::quick_reciprocal_sqrt(value);
}
/// It only ranks neighbours.
WARPSTEP_INLINE double reciprocal(double value) { return scalar::rough_reciprocal(value); }

#include "cluster/physics/gravity.inc"

}  // namespace warpstep::cluster::physics
