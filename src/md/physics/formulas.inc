// The arithmetic of a step, written once for CUDA, Highway and plain C++.
//
// Vector code must be compiled anew for each target, so this file has no guard and no namespace.
// md/physics.hpp includes it for floats and doubles, and the CPU path once inside each target's
// namespace. The includer provides `fma`, `select`, `reciprocal` and `reciprocal_sqrt`.

#include "md/physics/lennard_jones.inc"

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

/// The potential, cut off and with its force shifted. The energy lacks the shift's constant.
template <bool force_shifted, class Real>
WARPSTEP_INLINE PairTerm<Real> truncated_pair(const Real& r2, const PairEntry<Real>& entry) {
  PairTerm<Real> term = LennardJones::evaluate(r2, entry.coefficients[0], entry.coefficients[1]);
  if constexpr (force_shifted) {
    const Real shift_over_r = entry.force_shift * reciprocal_sqrt(r2);
    term = {fma(shift_over_r, r2, term.energy), term.force_over_r - shift_over_r};
  }
  const auto inside = r2 < entry.cutoff2;
  return {select(inside, term.energy, Real{0}), select(inside, term.force_over_r, Real{0})};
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
