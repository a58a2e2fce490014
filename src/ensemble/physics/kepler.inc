// Motion on any conic, in universal variables (Danby 1988, Fundamentals of Celestial Mechanics,
// section 6.9). With G[k] = X^k c[k](beta X^2), the anomaly X solves Kepler's equation
//
//     time = r0 X + eta G2 + zeta G3,
//
// whose slope is the distance. The f and g functions are made of G1 and G2 alone, so an error in X
// moves a body along its orbit and never off it.

template <Scalar Number>
struct Conic {
  Number distance, inverse_distance;
  Number eta;   ///< r . v
  Number beta;  ///< mu / a
  Number zeta;  ///< mu - beta r
};

template <Scalar Number>
WARPSTEP_INLINE Conic<Number> conic_of(const Motion<Number>& orbit, Real mu) {
  Number squared = square(orbit.position);
  Number inverse = reciprocal_sqrt(squared);
  Number distance = squared * inverse;
  Number beta = fma(mu + mu, inverse, -square(orbit.velocity));
  return {distance, inverse, inner(orbit.position, orbit.velocity), beta, fnma(beta, distance, mu)};
}

template <Scalar Number>
WARPSTEP_INLINE Conic<Real> value_of(const Conic<Number>& conic) {
  return {value_of(conic.distance), value_of(conic.inverse_distance), value_of(conic.eta),
          value_of(conic.beta), value_of(conic.zeta)};
}

/// Up to this |z|, eight terms give Stumpff's functions to rounding.
inline constexpr double series_reach = 0.8;

/// Stumpff's c[k](z), from term `n` on.
template <int k, int n = 0, Scalar Number>
WARPSTEP_INLINE auto stumpff_series(Number z) {
  constexpr double coefficient = [] {
    double factorial = 1;
    for (int factor = 2; factor <= k + 2 * n; ++factor) factorial *= factor;
    return 1 / factorial;
  }();
  if constexpr (n == 7) {
    return Real(coefficient);
  } else {
    return fnma(stumpff_series<k, n + 1>(z), z, Real(coefficient));
  }
}

template <Scalar Number>
struct Universal {
  Number g0, g1, g2, g3;
};

template <Scalar Number>
WARPSTEP_INLINE Universal<Number> universal_from(Number beta, Real anomaly, Number c2, Number c3) {
  Real squared = anomaly * anomaly;
  Number g2 = squared * c2;
  Number g3 = squared * anomaly * c3;
  return {fnma(beta, g2, Real(1)), fnma(beta, g3, anomaly), g2, g3};
}

template <Scalar Number>
WARPSTEP_INLINE Universal<Number> universal_nearby(Number beta, Real anomaly) {
  Number z = anomaly * anomaly * beta;
  return universal_from(beta, anomaly, stumpff_series<2>(z), stumpff_series<3>(z));
}

/// For any anomaly: quarters z until the series holds, and then doubles the angle as often.
template <Scalar Number>
WARPSTEP_INLINE Universal<Number> universal(Number beta, Real anomaly) {
  Number z = anomaly * anomaly * beta;
  Real quarterings(0);
  int most = 0;
  for (; most < 64; ++most) {
    const Flag large = Real(series_reach) < abs(value_of(z));
    if (!any(large)) break;
    z = select(large, Real(0.25) * z, z);
    quarterings = quarterings + select(large, Real(1), Real(0));
  }
  Number c2 = stumpff_series<2>(z);
  Number c3 = stumpff_series<3>(z);
  for (int done = 0; done < most; ++done) {
    const Flag owed = Real(done) < quarterings;
    Number c1 = fnma(z, c3, Real(1));
    c3 = select(owed, Real(0.25) * fma(fnma(z, c2, Real(1)), c3, c2), c3);
    c2 = select(owed, Real(0.5) * c1 * c1, c2);
    z = Real(4) * z;
  }
  return universal_from(beta, anomaly, c2, c3);
}

/// Where on a conic an anomaly lies.
template <Scalar Number>
struct Station {
  Number time, distance, eta;
};

template <Scalar Number>
WARPSTEP_INLINE Station<Number> station_at(const Conic<Number>& conic, Real anomaly,
                                           const Universal<Number>& u) {
  return {fma(conic.zeta, u.g3, fma(conic.eta, u.g2, anomaly * conic.distance)),
          fma(conic.zeta, u.g2, fma(conic.eta, u.g1, conic.distance)),
          fma(conic.zeta, u.g1, conic.eta * u.g0)};
}

/// A change of anomaly, and the square of the small quantity in its series.
struct Correction {
  Real change, doubt;
};

/// Below this doubt, what a correction leaves out is lost in rounding.
inline constexpr double settled_doubt = 2e-7;

/// Covers `time` from a station, by Kepler's equation turned round to the fourth order.
WARPSTEP_INLINE Correction correction(Real time, Real inverse_distance, Real eta, Real beta,
                                      Real mu) {
  Real newton = time * inverse_distance;
  Real second = Real(0.5) * eta * inverse_distance * newton;
  Real sixth = Real(1.0 / 6) * newton * newton;
  Real depth = mu * inverse_distance;
  Real third = (depth - beta) * sixth;
  Real odd = fma(Real(5), third, fma(Real(0.5) * beta, sixth, Real(-1)));
  Real series = fma(second, fma(second, fnma(Real(5), second, Real(2)), odd), -third);
  return {fma(newton, series, newton), fma(second, second, (depth + abs(beta)) * sixth)};
}

/// A solution of Kepler's equation, if its doubt is settled.
struct Arc {
  Real anomaly, g1, g2, doubt;
};

/// One iteration. The addition theorems carry G1 and G2 to the new anomaly, which spares a second.
WARPSTEP_INLINE Arc improve(Real beta, Real mu, Real time, Real anomaly, const Universal<Real>& u,
                            const Station<Real>& station) {
  Correction step =
      correction(time - station.time, reciprocal(station.distance), station.eta, beta, mu);
  Real squared = step.change * step.change;
  Real z = beta * squared;
  Real g1 = step.change * fnma(Real(1.0 / 6), z, Real(1));
  Real g2 = squared * fnma(Real(1.0 / 24), z, Real(0.5));
  return {anomaly + step.change, u.g1 + fnma(beta * u.g1, g2, u.g0 * g1),
          u.g2 + fma(u.g0, g2, u.g1 * g1), step.doubt};
}

WARPSTEP_INLINE Real guess_anomaly(const Conic<Real>& conic, Real mu, Real time) {
  return correction(time, conic.inverse_distance, conic.eta, conic.beta, mu).change;
}

/// With no branch. At 20 steps an orbit, this settles eccentricities up to about 0.35.
WARPSTEP_INLINE Arc solve_quickly(const Conic<Real>& conic, Real mu, Real time, Real guess) {
  Real z = guess * guess * conic.beta;
  Universal<Real> u = universal_nearby(conic.beta, guess);
  Arc arc = improve(conic.beta, mu, time, guess, u, station_at(conic, guess, u));
  arc.doubt = select(abs(z) < Real(series_reach), arc.doubt, Real(1));
  return arc;
}

/// For any conic and any time, starting from `hint` if that is plausible. The root is bracketed,
/// and bisection takes over where an iteration does not halve the last one's move. A lane that is
/// not `wanted`, or cannot be solved, gets NaN.
WARPSTEP_APART Arc solve_surely(Conic<Real> conic, Real mu, Real time, Real hint, Flag wanted) {
  constexpr double turn = 6.283185307179586476925;
  Real root = sqrt(abs(conic.beta));
  Real orbits = round(time * conic.beta * root / (Real(turn) * mu));
  const Flag laps = Real(0) < conic.beta && Real(0) < abs(orbits);
  Real whole = select(laps, Real(turn) * orbits / root, Real(0));
  time = select(laps, time - whole * mu / conic.beta, time);
  Real sign = select(time < Real(0), Real(-1), Real(1));
  time = sign * time;
  conic.eta = sign * conic.eta;
  hint = sign * hint;

  Real anomaly = min(time * conic.inverse_distance, Real(1) / root);
  anomaly = select(Real(0.5) * anomaly < hint && hint < Real(2) * anomaly, hint, anomaly);
  Real low(0), high(infinity), last_move(infinity);
  Real nothing(std::numeric_limits<double>::quiet_NaN());
  Arc found{nothing, nothing, nothing, Real(0)};
  Flag open = wanted && is_finite(conic.beta + conic.eta + time);
  for (int iteration = 0; iteration < 200 && any(open); ++iteration) {
    Universal<Real> u = universal(conic.beta, select(open, anomaly, Real(0)));
    Station<Real> station = station_at(conic, anomaly, u);
    Arc arc = improve(conic.beta, mu, time, anomaly, u, station);
    const Flag settled = open && arc.doubt < Real(settled_doubt);
    found.anomaly = select(settled, fma(sign, arc.anomaly, whole), found.anomaly);
    found.g1 = select(settled, sign * arc.g1, found.g1);
    found.g2 = select(settled, arc.g2, found.g2);
    open = open && !settled;

    const Flag early = station.time < time;
    low = select(early, anomaly, low);
    high = select(early, high, anomaly);
    Real next = select(arc.doubt < Real(0.05), arc.anomaly,
                       anomaly + (time - station.time) / station.distance);
    const Flag sound = low < next && next < min(high, anomaly + anomaly) &&
                       abs(next - anomaly) < Real(0.5) * last_move;
    next = select(sound, next, min(Real(0.5) * (low + high), anomaly + anomaly));
    last_move = abs(next - anomaly);
    anomaly = next;
  }
  return found;
}

/// Gauss's f and g. A tangent follows from Kepler's equation holding as the orbit is displaced.
template <bool is_short, Scalar Number>
WARPSTEP_INLINE Motion<Number> follow_arc(const Motion<Number>& orbit, const Conic<Number>& conic,
                                          Real mu, const Arc& arc) {
  Number g1 = lift<Number>(arc.g1);
  Number g2 = lift<Number>(arc.g2);
  if constexpr (is_dual<Number>) {
    Universal<Dual> u =
        is_short ? universal_nearby(conic.beta, arc.anomaly) : universal(conic.beta, arc.anomaly);
    Station<Dual> station = station_at(conic, arc.anomaly, u);
    Real lag = station.time.tangent * reciprocal(station.distance.value);
    g1.tangent = fnma(u.g0.value, lag, u.g1.tangent);
    g2.tangent = fnma(u.g1.value, lag, u.g2.tangent);
  }
  Number inverse = reciprocal(fma(conic.zeta, g2, fma(conic.eta, g1, conic.distance)));
  Number depth = mu * conic.inverse_distance;
  Number g = fma(conic.eta, g2, conic.distance * g1);
  // The small terms are added first. One alone, being nearly constant, would round one way.
  return {orbit.position + fnma(depth * g2, orbit.position, g * orbit.velocity),
          orbit.velocity -
              fma(depth * g1 * inverse, orbit.position, mu * g2 * inverse * orbit.velocity)};
}

/// For the lanes that `solve_quickly` leaves in doubt. Two kinds of drift would lose digits to
/// cancellation. One far down a hyperbola is made in hops, each of most of the way that is left.
/// After a deep plunge, the speed is taken from the energy.
template <Scalar Number>
WARPSTEP_APART Motion<Number> drift_surely(Motion<Number> orbit, Real mu, Real time, Real hint,
                                           Flag wanted) {
  WARPSTEP_ROLLED
  for (int hop = 0; hop < 256 && any(wanted); ++hop) {
    Conic<Number> conic = conic_of(orbit, mu);
    Conic<Real> plain = value_of(conic);
    Real span = time;
    const Flag falling = wanted && plain.beta < Real(0) && plain.eta * time < Real(0);
    if (any(falling)) {
      Real longest =
          Real(0.85) * plain.distance * reciprocal_sqrt(square(value_of(orbit.velocity)));
      const Flag far_out = falling && Real(10) * mu < -(plain.beta * plain.distance);
      span = select(far_out, max(-longest, min(time, longest)), time);
    }
    Motion<Number> end =
        follow_arc<false>(orbit, conic, mu, solve_surely(plain, mu, span, hint, wanted));

    Real inverse = inverse_length(value_of(end.position));
    const Flag plunged = wanted && Real(16) < plain.distance * inverse;
    if (any(plunged)) {
      Real excess = fma(mu + mu, inverse, -plain.beta) / square(value_of(end.velocity));
      end.velocity = select(plunged, sqrt(excess) * end.velocity, end.velocity);
    }
    orbit = select(wanted, end, orbit);
    wanted = wanted && abs(span) < abs(time);
    time = time - span;
  }
  return orbit;
}

/// Ends the drift that `solve_quickly` began.
template <Scalar Number>
WARPSTEP_INLINE Motion<Number> finish_drift(const Motion<Number>& orbit, const Conic<Number>& conic,
                                            Real mu, Real time, const Arc& arc) {
  Motion<Number> end = follow_arc<true>(orbit, conic, mu, arc);
  const Flag open = !(arc.doubt < Real(settled_doubt));
  if (!any(open)) return end;
  return select(open, drift_surely(orbit, mu, time, arc.anomaly, open), end);
}
