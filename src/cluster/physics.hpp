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
using scalar::reciprocal;
using scalar::reciprocal_sqrt;
using scalar::select;

#include "cluster/physics/gravity.inc"

}  // namespace warpstep::cluster::physics
