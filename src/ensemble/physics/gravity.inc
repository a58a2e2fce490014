// What a pair of bodies does. Masses here include G.

/// 1 / |gap|. A distance of 1e-90 hides in the sum, so that two massless bodies at one point pull
/// on each other with zero and not with NaN.
template <Scalar N>
WARPSTEP_INLINE N inverse_length(const Vec3<N>& gap) {
  return reciprocal_sqrt(fma(gap.z, gap.z, fma(gap.y, gap.y, fma(gap.x, gap.x, Real(1e-180)))));
}

/// The acceleration towards a unit of mass that is `gap` away. If the pair precesses, it is
/// stronger by `length` over the distance, which turns an orbit as general relativity does.
template <Scalar N>
WARPSTEP_INLINE Vec3<N> pull(const Vec3<N>& gap, bool precesses = false, Real length = Real(0)) {
  N inverse = inverse_length(gap);
  N strength = inverse * inverse * inverse;
  if (precesses) strength = fma(length * inverse, strength, strength);
  return strength * gap;
}

/// The same and its rate of change, in the places of a position and a velocity.
template <Scalar N>
WARPSTEP_INLINE Motion<N> pull(const Motion<N>& gap, bool precesses, Real length) {
  N inverse = inverse_length(gap.position);
  N strength = inverse * inverse * inverse;
  N steepness = Real(3) * strength;
  if (precesses) {
    N extra = length * inverse * strength;
    strength = strength + extra;
    steepness = fma(Real(4), extra, steepness);
  }
  N recession = inner(gap.position, gap.velocity) * (inverse * inverse);
  return {strength * gap.position,
          fnma(steepness * recession, gap.position, strength * gap.velocity)};
}

/// One over the square of the time in which a pair's motion changes: on a circle, the mean motion
/// squared. Unlike the ratio of jerk to acceleration, it stays finite where forces cancel.
WARPSTEP_INLINE Real quickness(const Motion<Real>& gap, Real mass) {
  Real inverse = inverse_length(gap.position);
  Real rate = Real(0.5) * fma(mass, inverse, square(gap.velocity)) * (inverse * inverse);
  return select(Real(0) < mass, rate, Real(0));
}

/// G times the energy of body `i`, as last seen, and of its pairs with those before it. The masses
/// of `bodies` are multiplied by `gravity`.
template <class Bodies>
WARPSTEP_INLINE Real energy_share(const Bodies& bodies, int i, Real gravity, const Job& job) {
  Real energy = Real(0.5) * square(bodies[i].seen.velocity);
  for (int j = 0; j < i; ++j) {
    Real mass = gravity * bodies[j].mass;
    Real inverse = inverse_length(bodies[i].seen.position - bodies[j].seen.position);
    if (j == 0) inverse = fma(Real(0.5 * job.relativity) * mass * inverse, inverse, inverse);
    energy = fnma(mass, inverse, energy);
  }
  return gravity * bodies[i].mass * energy;
}

/// The size and shape of an osculating orbit.
struct Shape {
  Real inverse_a, e_squared, semi_latus;
};

WARPSTEP_INLINE Shape shape_of(const Motion<Real>& orbit, Real mass) {
  Real per_mass = reciprocal(mass);
  Real inverse = inverse_length(orbit.position);
  Real radial = inner(orbit.position, orbit.velocity);
  Real speed = square(orbit.velocity) * per_mass;
  Vec3<Real> apse = fnma(radial * per_mass, orbit.velocity, (speed - inverse) * orbit.position);
  return {fma(Real(2), inverse, -speed), square(apse),
          fnma(radial * per_mass, radial, speed * square(orbit.position))};
}

struct Apsides {
  Real nearest, farthest;
};

WARPSTEP_INLINE Apsides apsides_of(const Shape& shape) {
  Real stretch = Real(1) + sqrt(shape.e_squared);
  return {shape.semi_latus * reciprocal(stretch),
          select(Real(0) < shape.inverse_a, stretch * reciprocal(shape.inverse_a), Real(infinity))};
}

WARPSTEP_INLINE void widen_range(Range<Real>& range, Real inverse_a, Real e_squared, Flag where) {
  const auto keep = [&](Real& extreme, Flag passed, Real value) {
    extreme = select(where && passed, value, extreme);
  };
  keep(range.min_inverse_a, inverse_a < range.min_inverse_a, inverse_a);
  keep(range.max_inverse_a, range.max_inverse_a < inverse_a, inverse_a);
  keep(range.min_e_squared, e_squared < range.min_e_squared, e_squared);
  keep(range.max_e_squared, range.max_e_squared < e_squared, e_squared);
}
