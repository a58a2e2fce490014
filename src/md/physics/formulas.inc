// The arithmetic of a step, written once for CUDA, Highway and plain C++.
//
// Vector code must be compiled anew for each target, so this file has no guard and no namespace.
// md/physics.hpp includes it for floats and doubles, and the CPU path once inside each target's
// namespace. The includer includes md/physics.hpp, and provides for its number type what that
// header does: `fma`, `select`, `min`, `max`, `abs`, `sqrt`, `reciprocal`, `reciprocal_sqrt`,
// `exp`, `log`, `sin`, `cos`, `knot_index` and `past_knot`.

// clang-format off
#include "md/physics/potentials.inc"
#include "md/physics/layers.inc"
// clang-format on

template <bool tilted, class Real>
WARPSTEP_INLINE Vec3<Real> transform(const Triangular<Real>& matrix, const Vec3<Real>& v) {
  if constexpr (tilted) {
    return {fma(matrix.xz, v.z, fma(matrix.xy, v.y, matrix.xx * v.x)),
            fma(matrix.yz, v.z, matrix.yy * v.y), matrix.zz * v.z};
  } else {
    return {matrix.xx * v.x, matrix.yy * v.y, matrix.zz * v.z};
  }
}

template <class Real>
WARPSTEP_INLINE Real squared_length(const Vec3<Real>& v) {
  return fma(v.z, v.z, fma(v.y, v.y, v.x * v.x));
}

/// Adding the small change last keeps the damping from being lost in the rounding of 1 + damping.
template <class Real>
WARPSTEP_INLINE Vec3<Real> kicked(const Vec3<Real>& velocity, const Vec3<Real>& force,
                                  const Real& mass, const Kick<Real>& kick) {
  const Real impulse = kick.impulse / mass;
  return {velocity.x + fma(impulse, force.x, kick.damping * velocity.x),
          velocity.y + fma(impulse, force.y, kick.damping * velocity.y),
          velocity.z + fma(impulse, force.z, kick.damping * velocity.z)};
}
