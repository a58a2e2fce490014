// The stop rules. Each is a cheap test of the step that was attempted, and a closer one where that
// leaves room for doubt. What is then done about an alarm is in settle.hpp.

/// The first thing to go wrong in a step, at an offset from its start.
struct Alarm {
  Real offset, cause;

  WARPSTEP_INLINE void raise(Flag where, Real when, double why) {
    const Flag sooner = where && (when < offset || (!(offset < when) && Real(why) < cause));
    offset = select(sooner, when, offset);
    cause = select(sooner, Real(why), cause);
  }
};

/// What each rule is given.
struct Trial {
  Interval interval;
  Real synchronised;  ///< The offset at which the state's own elements and energy hold.
  Flag running;
};

/// Half the way that a motion can cover in a step, squared, with room to spare.
WARPSTEP_INLINE Real stray_squared(const Motion<Real>& before, const Motion<Real>& after,
                                   Real step) {
  return Real(0.4) * step * step * max(square(before.velocity), square(after.velocity));
}

/// From above, and by at most a third.
WARPSTEP_INLINE Real cube_root(Real cube, Real guess) {
  WARPSTEP_ROLLED
  for (int iteration = 0; iteration < 6; ++iteration) {
    guess = Real(1.0 / 3) * fma(Real(2), guess, cube * reciprocal(guess * guess));
  }
  return guess;
}

WARPSTEP_INLINE void watch_pair(Watched* bodies, const Job& job, const Trial& trial, int i, int j,
                                Alarm& alarm) {
  const Watched& a = bodies[i];
  const Watched& b = bodies[j];
  const bool may_encounter = job.close_encounter.on && j > 0;
  if (!job.collision.on && !may_encounter) return;

  Real contact(0), hill_bound(0), reach(0);
  if (job.collision.on) reach = contact = max(a.radius + b.radius, Real(job.collision.threshold));
  Real per_hill(0.5 * job.close_encounter.threshold);
  if (may_encounter) {
    hill_bound = Real(1.26) * max(a.hill, b.hill);
    reach = max(
        reach, per_hill * hill_bound *
                   max(a.distance_before + b.distance_before, a.distance_after + b.distance_after));
  }
  Motion<Real> before = a.ends.before - b.ends.before;
  Motion<Real> after = a.ends.after - b.ends.after;
  // (reach + stray)^2 is at most this.
  Real clearance =
      fma(Real(1.25) * reach, reach, Real(5) * stray_squared(before, after, trial.interval.step));
  Real mass = bodies[i].mass + bodies[j].mass;
  const Flag near = trial.running && Real(0) < mass &&
                    min(square(before.position), square(after.position)) < clearance;
  if (!any(near)) return;

  Motion<Real> accelerations = a.ends.accelerations - b.ends.accelerations;
  const bool keplerian = job.method == Method::wh;

  if (job.collision.on) {
    Real when = keplerian && j == 0 ? breach_on_conic(before, mass, trial.interval, contact, near)
                                    : breach_between(before, after, accelerations, !keplerian,
                                                     trial.interval, contact, contact, 1);
    alarm.raise(near, when, cause_of(Reason::collision, i, j));
  }
  if (may_encounter) {
    per_hill = per_hill * cube_root(mass * reciprocal(Real(3) * bodies[0].mass), hill_bound);
    alarm.raise(near,
                breach_between(before, after, accelerations, !keplerian, trial.interval,
                               per_hill * (a.distance_before + b.distance_before),
                               per_hill * (a.distance_after + b.distance_after), 1),
                cause_of(Reason::close_encounter, i, j));
  }
}

WARPSTEP_INLINE void watch_ejection(Watched* bodies, const Job& job, const Trial& trial, int i,
                                    Alarm& alarm) {
  const Watched& body = bodies[i];
  Real limit(job.ejection.threshold);
  Real reach =
      fma(Real(1.25), max(square(body.ends.before.position), square(body.ends.after.position)),
          Real(5) * stray_squared(body.ends.before, body.ends.after, trial.interval.step));
  const Flag far = trial.running && limit * limit < reach;
  if (!any(far)) return;
  alarm.raise(far,
              breach_between(body.ends.before, body.ends.after, body.ends.accelerations,
                             job.method != Method::wh, trial.interval, limit, limit, -1),
              cause_of(Reason::ejection, i, i));
}

WARPSTEP_INLINE void watch_crossing(Watched* bodies, const Trial& trial, int i, int j,
                                    Alarm& alarm) {
  const Watched& a = bodies[i];
  const Watched& b = bodies[j];
  const Flag crossed = b.apsides.nearest < a.apsides.farthest &&
                       a.apsides.nearest < b.apsides.farthest &&
                       Real(0) < bodies[i].mass + bodies[j].mass;
  if (any(crossed)) alarm.raise(crossed, trial.synchronised, cause_of(Reason::crossing, i, j));
}

/// What the rules and the extremes need to know of a planet and the star.
WARPSTEP_INLINE void measure_planet(Watched* bodies, const Job& job, int i) {
  Watched& planet = bodies[i];
  const Watched& star = bodies[0];
  if (job.close_encounter.on) {
    const auto length = [](const Vec3<Real>& gap) { return square(gap) * inverse_length(gap); };
    planet.distance_before = length(planet.ends.before.position - star.ends.before.position);
    planet.distance_after = length(planet.ends.after.position - star.ends.after.position);
  }
  if (!job.crossing.on && job.layout.range == 0) return;
  Shape shape = shape_of(planet.ends.before - star.ends.before, star.mass + planet.mass);
  planet.inverse_a = shape.inverse_a;
  planet.e_squared = shape.e_squared;
  if (job.crossing.on) planet.apsides = apsides_of(shape);
}

template <class Team>
WARPSTEP_INLINE Alarm watch_bodies(const Scene<Team>& scene, const Job& job, const Trial& trial) {
  Alarm alarm{Real(infinity), Real(0)};
  scene.for_each(1, [&](int i) { measure_planet(scene.watched, job, i); });
  if (job.ejection.on && job.method != Method::wh) {  // `wh` cannot lose its star.
    scene.once([&] { watch_ejection(scene.watched, job, trial, 0, alarm); });
  }
  scene.for_each(1, [&](int i) {
    if (job.ejection.on) watch_ejection(scene.watched, job, trial, i, alarm);
    scene.loop(0, i, [&](int j) {
      watch_pair(scene.watched, job, trial, i, j, alarm);
      if (job.crossing.on && j > 0) watch_crossing(scene.watched, trial, i, j, alarm);
    });
  });
  if (!scene.for_any(is_finite(alarm.offset))) return alarm;
  Real first = scene.least(alarm.offset);
  return {first, scene.least(select(first < alarm.offset, Real(infinity), alarm.cause))};
}

/// One copy for all integrators.
template <class Team>
WARPSTEP_APART Alarm watch_bodies_apart(Scene<Team> scene, const Job& job, Trial trial) {
  return watch_bodies(scene, job, trial);
}

/// A look costs `wh` more than a step does.
template <class System>
WARPSTEP_INLINE void watch_energy(const System& system, const Job& job, const Trial& trial,
                                  const Terms<Real>& terms, Real steps, Alarm& alarm) {
  Real turns = Real(System::Integrator::keplerian ? 1.0 / 16 : 1.0) * steps;
  const Flag due = trial.running && !(Real(0) < abs(turns - round(turns)));
  if (!system.for_any(due)) return;
  System::Integrator::look(system, job, trial.interval.step, trial.synchronised, Real(0));
  Real energy = system.total(0, [&](int i) { return energy_share(system, i, Real(1), job); });
  Real allowed = Real(job.energy_error.threshold) * terms.energy_scale;
  alarm.raise(due && allowed < abs(energy - terms.energy), trial.synchronised,
              cause_of(Reason::energy_error));
}

inline constexpr double steps_between_audits = 0x1p14;

/// An adaptive step has come to nothing when positions no longer resolve the pair that sets it, or
/// when at the recent pace 2^40 steps would not cover the `patience`.
WARPSTEP_INLINE Flag stalled(const Clock<Real>& clock, const Terms<Real>& terms, Real step) {
  const Flag unresolved =
      step < min(Real(0x1p-42) * terms.timescale, time_until(clock, terms.duration));
  Real least_progress = Real(0x1p-40 * steps_between_audits) * terms.patience;
  return unresolved ||
         (!(clock.steps < clock.audit_step) && clock.elapsed - clock.audit_time < least_progress);
}

WARPSTEP_INLINE void pass_audit(Clock<Real>& clock, Flag where) {
  const Flag due = where && !(clock.steps < clock.audit_step);
  clock.audit_time = select(due, clock.elapsed, clock.audit_time);
  clock.audit_step = select(due, clock.steps + Real(steps_between_audits), clock.audit_step);
}

/// The first alarm in the step that was attempted; its offset is infinite if there is none.
template <class System>
WARPSTEP_INLINE Alarm inspect(const System& system, const Job& job, const Trial& trial,
                              const Clock<Real>& clock, const Terms<Real>& terms) {
  using Integrator = typename System::Integrator;
  Real sum(0);
  system.for_each(Integrator::first, [&](int i) {
    Vec3<Real> velocity = value_of(system[i].next.velocity);
    sum = sum + (velocity.x + velocity.y + velocity.z);
    if constexpr (!Integrator::keplerian) {
      if (!job.watches) return;
      system.watched[i].ends = {value_of(system[i].state.motion), value_of(system[i].next),
                                Integrator::accelerations(system[i], job)};
    }
  });
  Flag failed = system.anywhere(!is_finite(sum));
  if (!Integrator::keplerian && job.pace != 0) {
    failed = failed || stalled(clock, terms, trial.interval.step);
  }

  Alarm alarm{Real(infinity), Real(0)};
  if constexpr (System::duties == Duties::watching) alarm = watch_bodies(system, job, trial);
  if constexpr (System::duties == Duties::all) {
    if (job.watches) alarm = watch_bodies_apart(system, job, trial);
    if (job.energy_error.on) watch_energy(system, job, trial, terms, clock.steps, alarm);
  }
  if (any(failed)) alarm.raise(failed, trial.interval.earliest, cause_of(Reason::blow_up));
  return alarm;
}
