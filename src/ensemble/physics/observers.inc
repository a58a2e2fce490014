// Transits and radial velocities, seen from +z in copies of the state. A step may be attempted many
// times before it is taken, so each observer remembers what it has reported. Both return the lanes
// whose notes found no room, and which must try the step again later.

/// Half the rate at which the squared distance on the sky grows.
WARPSTEP_INLINE Real sky_rate(const Motion<Real>& gap) {
  return fma(gap.position.y, gap.velocity.y, gap.position.x * gap.velocity.x);
}

/// The part of the step at which a planet seems to be nearest the star, in front; or infinity.
template <class System>
WARPSTEP_INLINE Real transit_guess(const System& system, int i) {
  const Watched& planet = system.watched[i];
  Motion<Real> before = planet.before - system.watched[0].before;
  Motion<Real> after = planet.after - system.watched[0].after;
  Real end = sky_rate(after);
  // A kick changes the rate, so the last step's end stands in for this one's start. Before the
  // first step there is none, and rounding must not hide a transit at the very start.
  Real start = select(Real(0) < abs(planet.sky.rate), planet.sky.rate,
                      fnma(Real(1e-9), abs(end), sky_rate(before)));
  const Flag turns =
      start < Real(0) && !(end < Real(0)) && Real(0) < before.position.z + after.position.z;
  if (!any(turns)) return Real(infinity);
  return select(turns, start / (start - end), Real(infinity));
}

struct Conjunction {
  Real offset, sky_distance, sky_speed, height;
};

/// Newton's method on the sky rate, whose slope needs only the star's part of the acceleration.
template <class System>
WARPSTEP_INLINE Conjunction find_conjunction(const System& system, const Job& job, int i, Real step,
                                             Real offset, Flag open) {
  Conjunction found{offset, Real(0), Real(0), Real(0)};
  WARPSTEP_ROLLED
  for (int iteration = 0; iteration < 10 && system.for_any(open); ++iteration) {
    System::Integrator::look(system, job, step, found.offset, Real(0));
    Motion<Real> gap = system[i].seen - system[0].seen;
    system.wait();
    Vec3<Real> acceleration = -(system[0].mass + system[i].mass) * pull(gap.position);
    Real height = gap.position.z;
    gap.position.z = gap.velocity.z = acceleration.z = Real(0);
    Real shift = -sky_rate(gap) / (square(gap.velocity) + inner(gap.position, acceleration));
    shift = max(Real(-0.5) * step, min(shift, Real(0.5) * step));
    found = {select(open, found.offset + shift, found.offset),
             select(open, sqrt(square(fma(shift, gap.velocity, gap.position))), found.sky_distance),
             select(open, sqrt(square(fma(shift, acceleration, gap.velocity))), found.sky_speed),
             select(open, height, found.height)};
    open = open && Real(1e-5) * step < abs(shift);
  }
  return found;
}

template <class System, class Port>
WARPSTEP_INLINE Flag observe_transits(const System& system, Port& port, const Job& job,
                                      const Trial& trial, const Clock<Real>& clock,
                                      const Terms<Real>& terms, Real latest) {
  Flag blocked = Real(1) < Real(0);
  Flag due = blocked;
  system.for_each(1, [&](int i) { due = due || is_finite(transit_guess(system, i)); });
  if (!system.for_any(due && trial.running)) return blocked;

  Real step = trial.interval.step;
  WARPSTEP_ROLLED
  for (int i = 1; i < system.size(); ++i) {
    Real guess = transit_guess(system, i);
    Real& last = system.watched[i].sky.last_transit;
    const Flag turns = trial.running && is_finite(guess);
    if (!system.for_any(turns)) continue;
    Conjunction found =
        find_conjunction(system, job, i, step, select(turns, guess * step, Real(0)), turns);
    Real time = time_after(clock, found.offset);
    const Flag fresh = turns && Real(0) < found.height && !(latest < found.offset) &&
                       fnma(Real(1e-6), step, terms.since) < time &&
                       fma(Real(0.25), step, last) < time;
    const Flag noted = port.note(system, fresh, Note::Kind::transit, i, max(time, terms.since),
                                 found.sky_distance, found.sky_speed);
    system.once([&] { last = select(noted, time, last); });
    blocked = blocked || (fresh && !noted);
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
