#pragma once

#include <array>
#include <string_view>

#include "core/portable.hpp"
#include "core/scalar_math.hpp"
#include "core/vec3.hpp"
#include "md/terms.hpp"

/// The formulas for floats and doubles. They have a namespace of their own so that
/// argument-dependent lookup does not offer them to the vector copies.
namespace warpstep::md::physics {

using scalar::fma;
using scalar::reciprocal;
using scalar::reciprocal_sqrt;
using scalar::select;

#include "md/physics/formulas.inc"

}  // namespace warpstep::md::physics
