// The arithmetic of a pair and of prediction, written once for CUDA, Highway and plain C++.
//
// Vector code must be compiled anew for each target, so this file has no guard and no namespace.
// The includer provides `fma`, `min`, `max`, `select`, `reciprocal` and `reciprocal_sqrt`.

template <class Real>
struct Phase {
  Real position, velocity;
};

/// One component of an orbit, `elapsed` later.
template <class Real>
WARPSTEP_INLINE Phase<Real> predict(Real position, Real velocity, Real acceleration, Real jerk,
                                    Real elapsed) {
  const Real half = Real{0.5} * elapsed;
  const Real third = Real{1.0 / 3} * elapsed;
  return {position + elapsed * (velocity + half * (acceleration + third * jerk)),
          velocity + elapsed * (acceleration + half * jerk)};
}

template <class Real>
WARPSTEP_INLINE Real inner(const Vec3<Real>& a, const Vec3<Real>& b) {
  return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x));
}

template <class Real>
WARPSTEP_INLINE Vec3<Real> difference(const Vec3<Real>& a, const Vec3<Real>& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

/// Of two positions that each come in two parts.
template <class Real>
WARPSTEP_INLINE Vec3<Real> difference(const Vec3<Real>& a, const Vec3<Real>& a_remainder,
                                      const Vec3<Real>& b, const Vec3<Real>& b_remainder) {
  const Vec3<Real> coarse = difference(a, b);
  const Vec3<Real> fine = difference(a_remainder, b_remainder);
  return {coarse.x + fine.x, coarse.y + fine.y, coarse.z + fine.z};
}

/// A source at offset `r` and with velocity `w`, as a target sees it.
template <class Real>
struct Pair {
  WARPSTEP_INLINE Pair(const Vec3<Real>& offset, const Vec3<Real>& velocity)
      : r(offset), w(velocity), rw(inner(r, w)) {}

  /// Makino and Aarseth 1992, PASJ 44, 141. The terms stand in the order of `term_count`.
  template <std::size_t count, class Condition>
  WARPSTEP_INLINE void add_to(std::array<Real, count>& terms, Real mass, Real softening_squared,
                              Condition is_self) const {
    const Real softened = fma(r.z, r.z, fma(r.y, r.y, fma(r.x, r.x, softening_squared)));
    const Real inverse = select(is_self, Real{0}, reciprocal_sqrt(softened));
    const Real inverse_squared = inverse * inverse;
    const Real depth = mass * inverse;
    const Real pull = depth * inverse_squared;
    const Real rate = Real{-3} * (rw * inverse_squared);
    terms[0] = fma(pull, r.x, terms[0]);
    terms[1] = fma(pull, r.y, terms[1]);
    terms[2] = fma(pull, r.z, terms[2]);
    terms[3] = fma(pull, fma(rate, r.x, w.x), terms[3]);
    terms[4] = fma(pull, fma(rate, r.y, w.y), terms[4]);
    terms[5] = fma(pull, fma(rate, r.z, w.z), terms[5]);
    terms[6] = terms[6] + depth;
    if constexpr (count > 7) {
      terms[7] = fma(mass, r.x, terms[7]);
      terms[8] = fma(mass, r.y, terms[8]);
      terms[9] = fma(mass, r.z, terms[9]);
    }
  }

  /// What ranks neighbours: a squared distance, or under `swept` its least value from
  /// `look_back` ago to three times that ahead, less the square of the `reach` at which they touch.
  template <Watch watch>
  [[nodiscard]] WARPSTEP_INLINE Real gap(Real look_back, Real reach) const {
    const Real rr = inner(r, r);
    if constexpr (watch != Watch::swept) return rr;
    const Real ww = fma(w.z, w.z, fma(w.y, w.y, fma(w.x, w.x, Real{0x1p-100})));
    const Real ago = min(max(rw * reciprocal(ww), Real{-3} * look_back), look_back);
    return fma(-reach, reach, fma(ago, fma(ago, ww, -rw) - rw, rr));
  }

  Vec3<Real> r, w;
  Real rw;
};
