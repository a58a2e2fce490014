// Included like physics/formulas.inc, and after it.

/// The thermostat of dissipative particle dynamics (Groot and Warren, J. Chem. Phys. 107, 4423,
/// 1997), as a force over the distance, to be added to the potentials' before rounding. Both
/// particles get the same bits.
///
/// `r` and `velocity` are the one's less the other's, and `gamma` is the mean of their drags.
/// `word` is the first of the pair's random words, read as a signed integer.
template <class Real>
WARPSTEP_INLINE Real pair_friction(const PairFriction<Real>& rule, const Vec3<Real>& r, Real r2,
                                   const Vec3<Real>& velocity, Real gamma, Real word) {
  const Real inverse = reciprocal_sqrt(max(r2, Real{0x1p-60}));
  const Real weight = max(Real{1} - r2 * inverse * rule.inverse_cutoff, Real{0});
  const Real parting =
      inverse *
      fma(r.z, velocity.z, fma(r.y, velocity.y, r.x * fma(rule.shear_rate, r.y, velocity.x)));
  return weight * inverse * (rule.noise * sqrt(gamma) * word - gamma * weight * parting);
}
