#pragma once

#include "core/vec3.hpp"

namespace warpstep {

/// For floats that have just been rounded from doubles. GCC 12's vectoriser takes a plain cast
/// there and back for no change, and removes both.
inline Vec3d widen_rounded(Vec3<float> rounded) {
  const volatile float x = rounded.x, y = rounded.y, z = rounded.z;
  return {x, y, z};
}

}  // namespace warpstep
