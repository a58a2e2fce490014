#pragma once

#include "core/portable.hpp"
#include "core/vec3.hpp"

/// Vector algebra in either precision, for the terms that are computed one particle at a time.
namespace warpstep::md::vectors {

#include "md/vectors.inc"

}  // namespace warpstep::md::vectors
