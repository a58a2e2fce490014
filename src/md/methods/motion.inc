// How a particle answers to its force. It is included like physics/formulas.inc, so that a `Real`
// may be a vector of particles that have the same axes and bath. The includer provides the algebra
// of md/vectors.hpp.

template <class Real>
WARPSTEP_INLINE Vec3<Real> choose(unsigned axes, const Vec3<Real>& on, const Vec3<Real>& off) {
  return {(axes & 1U) != 0 ? on.x : off.x, (axes & 2U) != 0 ? on.y : off.y,
          (axes & 4U) != 0 ? on.z : off.z};
}

template <class Real, class Scalar = int>
WARPSTEP_INLINE Vec3<Real> as_real(const Vec3<Scalar>& v = {}) {
  return {Real(v.x), Real(v.y), Real(v.z)};
}

template <class Real>
WARPSTEP_INLINE Vec3<Real> only(unsigned axes, const Vec3<Real>& v) {
  return choose(axes, v, as_real<Real>());
}

template <class Scalar, class Real>
WARPSTEP_INLINE Vec3<Real> change_of(const Kick<Scalar>& kick, const Vec3<Real>& velocity,
                                     const Vec3<Real>& acceleration) {
  return Real{kick.damping} * velocity + Real{kick.impulse} * acceleration;
}

template <class Scalar, class Real>
WARPSTEP_INLINE Vec3<Real> kicked(const StepRule<Scalar>& rule, const Role<Real>& role,
                                  const Vec3<Real>& velocity, Real mass, const Vec3<Real>& force) {
  Vec3<Real> v = velocity - as_real<Real>(rule.drift);
  v = v + by_axis(as_real<Real>(rule.rescaling), v);
  v.x = v.x - Real{rule.shear_before} * v.y;
  const Vec3<Real> acceleration = Real{1} / mass * force;
  v = v +
      choose(role.bathed, change_of(rule.kicks[role.bath], v, acceleration),
             change_of(rule.free_kick, v, acceleration)) +
      Real{rule.steering} * force;
  v.x = v.x - Real{rule.shear_after} * v.y;
  return only(role.mobile, v);
}

/// Shortened to `longest`, if that is above zero. Its square may be past the range of `Real`.
template <class Scalar, class Real>
WARPSTEP_INLINE Vec3<Real> capped(const Vec3<Real>& v, Scalar longest) {
  if (longest == 0) return v;
  const auto too_long = Real{longest * longest} < dot(v, v);
  const Vec3<Real> small = Real{1} / (abs(v.x) + abs(v.y) + abs(v.z)) * v;
  const Vec3<Real> cut = Real{longest} / sqrt(dot(small, small)) * small;
  return {select(too_long, cut.x, v.x), select(too_long, cut.y, v.y), select(too_long, cut.z, v.z)};
}

template <class Real, class Add>
WARPSTEP_INLINE void add_by_axis(Add& add, int first_sum, const Vec3<Real>& terms) {
  add(first_sum, terms.x);
  add(first_sum + 1, terms.y);
  add(first_sum + 2, terms.z);
}

template <class Scalar, class Real, class Draw, class Add>
WARPSTEP_INLINE Move<Real> respond(const Integrator& integrator, const StepRule<Scalar>& rule,
                                   const Role<Real>& role, const Vec3<Real>& velocity, Real mass,
                                   const Load<Real>& load, const Draw& draw, Add add) {
  const Vec3<Real> force = only(role.mobile, load.force);
  const auto max_move = static_cast<Scalar>(integrator.max_move);

  Vec3<Real> noise = as_real<Real>();
  if (role.thermostat == Thermostat::langevin || role.thermostat == Thermostat::brownian) {
    noise = Real{rule.root_temperatures[role.bath]} *
            only(role.bathed, draw(integrator.particle_noise));
  }
  Move<Real> move{as_real<Real>(), as_real<Real>()};
  Vec3<Real> flight = as_real<Real>();  // The velocity between the kick and the noise.
  Real bath_term{0};
  if (role.thermostat == Thermostat::brownian) {
    // The velocity moves nothing. It is Maxwell's, so that the pressure has its ideal part.
    move = {Real{1} / sqrt(mass) * noise,
            capped(role.grip * force + role.spread * noise, max_move)};
  } else if (rule.duration < 0) {
    move.displacement = Real{rule.duration} * velocity;
  } else {
    flight = kicked(rule, role, velocity, mass, force);
    if (max_move > 0) flight = capped(flight, max_move / rule.duration);
    const Vec3<Real> bathed = only(role.bathed, flight);
    // BAOAB (Leimkuhler and Matthews, Appl. Math. Res. Express 2013, 34): the drag and the noise
    // act halfway through the move. Under other baths this change is zero.
    const Vec3<Real> change = role.grip * bathed + role.spread * noise;
    move = {flight + change, Real{rule.duration} * (flight + Real{0.5} * change)};
    if (role.thermostat == Thermostat::langevin) {
      move.displacement = capped(move.displacement, max_move);
    }
    bath_term =
        mass * (role.thermostat == Thermostat::langevin ? -dot(change, Real{2} * bathed + change)
                                                        : dot(bathed, bathed));
  }

  for (int bath = 0; bath < integrator.bath_count; ++bath) {
    if (!rule.wants(step_sum::bath + bath)) continue;
    add(step_sum::bath + bath, bath == role.bath ? bath_term : Real{0});
  }
  if (rule.wants(step_sum::push)) {
    const Vec3<Real> squares = by_axis(flight, flight) + by_axis(move.velocity, move.velocity);
    add_by_axis(add, step_sum::push, Real{0.5} * mass * squares + load.link_virial);
  }
  if (rule.wants(step_sum::momentum)) add_by_axis(add, step_sum::momentum, mass * move.velocity);
  if (rule.wants(step_sum::power)) {
    // An overlap's force may be past summing, and its size no longer matters under a cap.
    const Vec3<Real> bounded = capped(force, Scalar{0x1p30});
    const auto tolerance = static_cast<Scalar>(integrator.tolerance);
    add(step_sum::power, dot(bounded, velocity));
    add(step_sum::speed2, dot(move.velocity, move.velocity));
    add(step_sum::force2, dot(bounded, bounded));
    add(step_sum::unsettled,
        select(Real{tolerance * tolerance} < dot(force, force), Real{1}, Real{0}));
  }
  return move;
}
