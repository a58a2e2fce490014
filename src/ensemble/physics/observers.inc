// Transits and radial velocities, seen from +z in copies of the state. A step may be attempted many
// times before it is taken, so each observer remembers what it has reported. Both return the lanes
// whose notes found no room, and which must try the step again later.

/// Half the rate at which the squared distance on the sky grows.
WARPSTEP_INLINE Real sky_rate(const Motion<Real>& gap) {
  return fma(gap.position.y, gap.velocity.y, gap.position.x * gap.velocity.x);
}

/// A planet's way round the star in one step.
struct Passage {
  Motion<Real> before, after;
  Real mu, start_rate, end_rate;
  Flag wide;   ///< It turns too far for the ends to tell what lies between.
  Flag turns;  ///< The ends say that it is nearest the star in between, and maybe in front.
};

template <class System>
WARPSTEP_INLINE Passage passage_of(const System& system, int i, Real step) {
  const Watched& planet = system.watched[i];
  const Watched& star = system.watched[0];
  Motion<Real> before = planet.ends.before - star.ends.before;
  Motion<Real> after = planet.ends.after - star.ends.after;
  Real mu = star.mass + planet.mass;
  Real end = sky_rate(after);
  // A kick changes the rate, so the last step's end stands in for this one's start. Before the
  // first step there is none, and rounding must not hide a transit at the very start.
  Real start = select(Real(0) < abs(planet.sky.rate), planet.sky.rate,
                      fnma(Real(1e-9), abs(end), sky_rate(before)));
  Real turning(0);
  if constexpr (System::Integrator::keplerian) {
    turning = step * step * max(quickness(before, mu), quickness(after, mu));
  }
  return {
      before,
      after,
      mu,
      start,
      end,
      Real(0.3) < turning,
      start < Real(0) && !(end < Real(0)) && Real(0) < max(before.position.z, after.position.z)};
}

/// The first offset beyond `past` at which a wide passage is nearest the star, or infinity. It
/// walks along the conic, a quarter of a radian at a time, and then bisects.
WARPSTEP_APART Real nearest_on_conic(Passage passage, Real step, Real past, Flag open) {
  Conic<Real> conic = conic_of(passage.before, passage.mu);
  Real time(0);
  const auto motion_at = [&](Real anomaly) {
    Universal<Real> u = universal(conic.beta, select(open, anomaly, Real(0)));
    time = station_at(conic, anomaly, u).time;
    return follow_arc<false>(passage.before, conic, passage.mu, {anomaly, u.g1, u.g2, Real(0)});
  };
  Real found(infinity), anomaly(0);
  Real rate = passage.start_rate;
  Motion<Real> motion = passage.before;
  for (int stride = 0; stride < 1 << 16 && any(open); ++stride) {
    Real low = anomaly;
    Real speed = fma(passage.mu, inverse_length(motion.position), square(motion.velocity));
    Real high = anomaly = fma(Real(0.25), reciprocal_sqrt(speed), anomaly);
    motion = motion_at(anomaly);
    const Flag inside = time < step;
    const Flag closing = rate < Real(0);
    rate = select(inside, sky_rate(motion), passage.end_rate);
    const Flag turns = open && closing && !(rate < Real(0));
    WARPSTEP_ROLLED
    for (int halving = 0; halving < 16 && any(turns); ++halving) {
      Real middle = Real(0.5) * (low + high);
      const Flag approaching = sky_rate(motion_at(middle)) < Real(0);
      const Flag early = approaching && time < step;
      low = select(early, middle, low);
      high = select(early, high, middle);
    }
    const Flag fresh = turns && past < time;
    found = select(fresh, time, found);
    open = open && inside && !fresh;
  }
  return found;
}

struct Conjunction {
  Real offset, sky_distance, sky_speed, height;
  Real brevity;  ///< The step, or the time in which the planet turns by a radian if that is less.
};

/// Newton's method on the sky rate, whose slope needs only the star's part of the acceleration.
template <class System>
WARPSTEP_INLINE Conjunction find_conjunction(const System& system, const Job& job, int i, Real step,
                                             Real offset, Flag open) {
  Conjunction found{select(open, offset, Real(0)), Real(0), Real(0), Real(0), step};
  Real mu = system[0].mass + system[i].mass;
  WARPSTEP_ROLLED
  for (int iteration = 0; iteration < 10 && system.for_any(open); ++iteration) {
    System::Integrator::look(system, job, step, found.offset, Real(0));
    Motion<Real> gap = system[i].seen - system[0].seen;
    system.wait();
    Vec3<Real> acceleration = -mu * pull(gap.position);
    Real brevity = min(step, Real(1) / sqrt(quickness(gap, mu)));
    Real height = gap.position.z;
    gap.position.z = gap.velocity.z = acceleration.z = Real(0);
    Real shift = -sky_rate(gap) / (square(gap.velocity) + inner(gap.position, acceleration));
    shift = max(Real(-0.5) * brevity, min(shift, Real(0.5) * brevity));
    found = {select(open, found.offset + shift, found.offset),
             select(open, sqrt(square(fma(shift, gap.velocity, gap.position))), found.sky_distance),
             select(open, sqrt(square(fma(shift, acceleration, gap.velocity))), found.sky_speed),
             select(open, height, found.height), select(open, brevity, found.brevity)};
    open = open && Real(1e-5) * brevity < abs(shift);
  }
  return found;
}

template <class System, class Port>
WARPSTEP_INLINE Flag observe_transits(const System& system, Port& port, const Job& job,
                                      const Trial& trial, const Clock<Real>& clock,
                                      const Terms<Real>& terms, Real latest) {
  Real step = trial.interval.step;
  Flag blocked = Real(1) < Real(0);
  Flag due = blocked;
  system.for_each(1, [&](int i) {
    Passage passage = passage_of(system, i, step);
    due = due || passage.turns || passage.wide;
  });
  if (!system.for_any(due && trial.running)) return blocked;

  WARPSTEP_ROLLED
  for (int i = 1; i < system.size(); ++i) {
    Real& last = system.watched[i].sky.last_transit;
    Passage passage = passage_of(system, i, step);
    Flag open = trial.running && (passage.turns || passage.wide);
    // Only a wide passage can hold more than one.
    for (Real guess(-infinity); system.for_any(open); open = open && passage.wide && !blocked) {
      Real past = guess;
      guess = step * passage.start_rate / (passage.start_rate - passage.end_rate);
      if constexpr (System::Integrator::keplerian) {
        const Flag wide = open && passage.wide;
        if (any(wide)) guess = select(wide, nearest_on_conic(passage, step, past, wide), guess);
      }
      open = open && is_finite(guess);
      Conjunction found = find_conjunction(system, job, i, step, guess, open);
      Real time = time_after(clock, found.offset);
      const Flag fresh = open && Real(0) < found.height && !(latest < found.offset) &&
                         fnma(Real(1e-6), found.brevity, terms.since) < time &&
                         fma(Real(0.25), found.brevity, last) < time;
      const Flag noted = port.note(system, fresh, Note::Kind::transit, i, max(time, terms.since),
                                   found.sky_distance, found.sky_speed);
      system.once([&] { last = select(noted, time, last); });
      blocked = blocked || (fresh && !noted);
    }
  }
  return blocked;
}

template <class System, class Port>
WARPSTEP_INLINE Flag observe_velocity(const System& system, Port& port, const Job& job,
                                      const Trial& trial, Clock<Real>& clock,
                                      const Terms<Real>& terms, Real latest) {
  Flag blocked = Real(1) < Real(0);
  while (true) {
    Real epoch = lookup(job.epochs, clock.next_epoch);
    Real time = terms.direction * (epoch - terms.origin);
    // Rounding must not put the stage's own end time beyond it.
    const Flag at_end =
        abs(time - terms.duration) < Real(0x1p-51) * (abs(terms.origin) + terms.duration);
    time = select(at_end, terms.duration, time);
    Real offset = time_until(clock, time);
    const Flag due = trial.running && !blocked && !(min(latest, trial.interval.step) < offset) &&
                     is_finite(offset);
    if (!system.for_any(due)) return blocked;
    System::Integrator::look(system, job, trial.interval.step, select(due, offset, Real(0)),
                             Real(0));
    const Flag noted = port.note(system, due, Note::Kind::radial_velocity, 0, time,
                                 -(terms.direction * system[0].seen.velocity.z), epoch);
    clock.next_epoch = select(noted, clock.next_epoch + terms.direction, clock.next_epoch);
    blocked = blocked || (due && !noted);
  }
}
