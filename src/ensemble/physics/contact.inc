// When, between the ends of a step, a distance first passes a limit.

/// How far a distance is from its limit, negative once past it, and whether that is rising.
struct Margin {
  Real value, rate;
};

/// The first point in [low, high] at which a margin is negative, or infinity. The margin may dip
/// once and recover.
template <class Path>
WARPSTEP_INLINE Real first_breach(Path margin_at, Real low, Real high) {
  Margin start = margin_at(low);
  Margin end = margin_at(high);
  const Flag ends_past = end.value < Real(0);
  const Flag possible = ends_past || (start.rate < Real(0) && Real(0) < end.rate);
  Real found = select(start.value < Real(0), low, Real(infinity));
  if (!any(possible)) return found;

  Real margin = end.value;
  WARPSTEP_ROLLED
  for (int halving = 0; halving < 48; ++halving) {
    Real middle = Real(0.5) * (low + high);
    Margin there = margin_at(middle);
    const Flag beyond = there.value < Real(0) || (!ends_past && Real(0) < there.rate);
    low = select(beyond, low, middle);
    high = select(beyond, middle, high);
    margin = select(beyond, there.value, margin);
  }
  return select(possible && margin < Real(0), min(found, high), found);
}

/// The part of a step in which rules apply: from `earliest` to its end.
struct Interval {
  Real earliest, step;
};

/// Along the quintic through both ends, or the cubic where accelerations are not `known`: when the
/// distance first comes inside a limit that changes evenly, or goes outside it if `side` is -1.
/// The ends come apart, because nvcc takes minutes over them as one argument.
WARPSTEP_APART Real breach_between(Motion<Real> before, Motion<Real> after,
                                   Motion<Real> accelerations, bool known, Interval interval,
                                   Real limit_before, Real limit_after, double side) {
  Vec3<Real> chord = after.position - before.position;
  Vec3<Real> linear = interval.step * before.velocity;
  Vec3<Real> cubic = fma(interval.step, after.velocity, fma(Real(-2), chord, linear));
  Vec3<Real> quadratic = chord - linear - cubic;
  Vec3<Real> quartic = zero_vector<Real>(), quintic = quartic;
  if (known) {
    // Adds s^2 (1 - s)^2 (lack + s quintic), which mends the curvature at both ends.
    Real half_square = Real(0.5) * interval.step * interval.step;
    const auto& [first, last] = accelerations;
    Vec3<Real> lack = half_square * first - quadratic;
    quintic = fnma(Real(3), cubic, half_square * (last - first));
    quartic = fnma(Real(2), quintic, lack);
    cubic = cubic + fnma(Real(2), lack, quintic);
    quadratic = quadratic + lack;
  }
  Real growth = limit_after - limit_before;
  const auto margin_at = [&](Real s) {
    Vec3<Real> place = fma(s, quintic, quartic);
    Vec3<Real> heading = quintic;
    const auto horner = [&](const Vec3<Real>& coefficient) {
      heading = fma(s, heading, place);
      place = fma(s, place, coefficient);
    };
    horner(cubic);
    horner(quadratic);
    horner(linear);
    horner(before.position);
    Real limit = fma(s, growth, limit_before);
    return Margin{Real(side) * fnma(limit, limit, square(place)),
                  Real(side) * fnma(limit, growth, inner(place, heading))};
  };
  Real part = first_breach(margin_at, interval.earliest / interval.step, Real(1));
  return select(is_finite(part), part * interval.step, part);
}

/// The same along a conic, on which a whole passage of the pericentre may fall inside one step.
WARPSTEP_APART Real breach_on_conic(Motion<Real> before, Real mu, Interval interval, Real limit,
                                    Flag wanted) {
  Conic<Real> conic = conic_of(before, mu);
  // The conic reaches the limit if the energy there can supply the angular momentum.
  Real spin = fnma(conic.eta, conic.eta, square(before.position) * square(before.velocity));
  wanted = wanted && (spin < limit * fnma(conic.beta, limit, mu + mu) || conic.distance < limit);
  if (!any(wanted)) return Real(infinity);

  const auto anomaly_at = [&](Real time) {
    return select(wanted, solve_surely(conic, mu, time, Real(0), wanted).anomaly, Real(0));
  };
  const auto station = [&](Real anomaly) {
    return station_at(conic, anomaly, universal(conic.beta, anomaly));
  };
  const auto margin_at = [&](Real anomaly) {
    Station<Real> there = station(anomaly);
    return Margin{there.distance - limit, there.eta};
  };
  // Two radians of an ellipse hold one apse at most, and four such pieces hold them all.
  Real piece = select(Real(0) < conic.beta, Real(2) / sqrt(conic.beta), Real(infinity));
  Real low = anomaly_at(interval.earliest);
  Real end = anomaly_at(interval.step);
  Real anomaly(infinity);
  WARPSTEP_ROLLED
  for (int count = 0; count < 4 && any(wanted && low < end); ++count) {
    Real high = min(low + piece, end);
    anomaly = select(low < end, min(anomaly, first_breach(margin_at, low, high)), anomaly);
    low = high;
  }
  const Flag found = wanted && is_finite(anomaly);
  Real time = station(select(found, anomaly, Real(0))).time;
  return select(found, max(interval.earliest, min(time, interval.step)), Real(infinity));
}
