// A system's time, kept in two doubles so that no number of steps wears it down.

/// From the start of the next step.
WARPSTEP_INLINE Real time_until(const Clock<Real>& clock, Real time) {
  return (time - clock.elapsed) - clock.elapsed_error;
}

WARPSTEP_INLINE Real time_after(const Clock<Real>& clock, Real offset) {
  return clock.elapsed + (clock.elapsed_error + offset);
}

/// By Knuth's exact sum.
WARPSTEP_INLINE void add_time(Clock<Real>& clock, Real span) {
  Real sum = clock.elapsed + span;
  Real taken = sum - clock.elapsed;
  clock.elapsed_error = clock.elapsed_error + ((clock.elapsed - (sum - taken)) + (span - taken));
  clock.elapsed = sum;
}

WARPSTEP_INLINE Real aim_of(const Terms<Real>& terms, Span aim) {
  return min(terms.duration, Real(aim.value) * (aim.in_periods ? terms.period : Real(1)));
}
