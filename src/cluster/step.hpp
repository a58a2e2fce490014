#pragma once

#include <cmath>
#include <cstdint>

#include "cluster/neighbor.hpp"
#include "cluster/physics/external.hpp"
#include "cluster/physics/hermite.hpp"
#include "cluster/scheme.hpp"

/// The end of one body's step, once the stars' force on it is known: the same on every device.
namespace warpstep::cluster {

WARPSTEP_INLINE Pull pull_of_fields(const Orbit& orbit, const Scheme& scheme) {
  Pull sum{};
  for (std::uint32_t field = 0; field < scheme.field_count; ++field) {
    const Pull pull = pull_of(scheme.fields[field], orbit.position, orbit.velocity);
    sum.acceleration = sum.acceleration + pull.acceleration;
    sum.jerk = sum.jerk + pull.jerk;
  }
  return sum;
}

/// Gives an orbit the stars' force and the fields'.
WARPSTEP_INLINE void set_force(Orbit& orbit, const Force& force, const Scheme& scheme) {
  const Pull pull = pull_of_fields(orbit, scheme);
  orbit.acceleration = force.acceleration + pull.acceleration;
  orbit.jerk = force.jerk + pull.jerk;
}

/// No more than the sum of the sizes of the stars' pulls, by the Cauchy-Schwarz inequality.
WARPSTEP_INLINE double gross_acceleration(const Body& body, const Force& force,
                                          const Scheme& scheme) {
  const double others = scheme.total_mass - body.mass;
  return others > 0 ? force.potential * force.potential / others : 0;
}

/// The square of the acceleration that the step criterion weighs errors against. A galaxy's pull
/// would excuse any error among the stars, so it counts only as far as it changes itself.
WARPSTEP_INLINE double yardstick(const Orbit& start, const Orbit& end, const Force& force,
                                 double step, const Scheme& scheme) {
  const double whole = dot(end.acceleration, end.acceleration);
  if (scheme.field_count == 0 || scheme.stars < 2) return whole;
  const Vec3d snap = step * (end.jerk - force.jerk - pull_of_fields(start, scheme).jerk);
  const double weight = 4 / scheme.eta;
  return scalar::min(
      whole, dot(force.acceleration, force.acceleration) + weight * weight * dot(snap, snap));
}

struct Correction {
  Jump jump;
  Bend bend;
  StepLimit limit;
};

/// Takes a body to the end of a step. If the force there is not finite, it is only predicted.
WARPSTEP_INLINE Correction correct_body(Body& body, const Force& force, double step,
                                        const Scheme& scheme) {
  Orbit guess = predicted(body.orbit, step);
  Orbit end = guess;
  set_force(end, force, scheme);
  const HigherTerms higher = correct(body.orbit, end, step);
  const double gross = gross_acceleration(body, force, scheme);
  const double noise =
      scheme.rounding * scheme.rounding * (dot(end.acceleration, end.acceleration) + gross * gross);
  const StepLimit limit(yardstick(body.orbit, end, force, step, scheme), step * end.jerk, higher,
                        noise, scheme.eta);
  const double per_step = 1 / step;
  body.orbit = std::isfinite(dot(higher.snap, higher.snap)) ? end : guess;
  return {{body.orbit.position - guess.position, body.orbit.velocity - guess.velocity},
          {per_step * per_step * higher.snap, per_step * per_step * per_step * higher.crackle},
          limit};
}

/// The longest step that both limits allow, at most twice the last and no longer than the block's.
WARPSTEP_INLINE Level next_level(Level level, Level top, const StepLimit& limit, double longest,
                                 const Scheme& scheme) {
  const double last = scheme.step(level);
  double next = level < top ? 2 * last : last;
  if (level < top) ++level;
  for (; level > 0 && (next > longest || !limit.allows(next, last)); --level) next *= 0.5;
  return level;
}

struct Outcome {
  Incident incident;
  Jump jump;
  Bend bend;
  std::int32_t host;  ///< A star of this block whose jump the body must share, or `nobody`.
};

/// Moves a body of the block at `now` to that time, and gives it its next level.
template <bool may_watch, class NeighborAt>
WARPSTEP_INLINE Outcome finish_step(Body& body, Level& level, std::uint32_t place,
                                    const Force& force, std::int64_t now, const Scheme& scheme,
                                    NeighborAt neighbor_at) {
  const double step = scheme.step(level);
  const double time = scheme.tick * static_cast<double>(now);
  const auto [jump, bend, limit] = correct_body(body, force, step, scheme);
  Sighting seen;
  if (may_watch && scheme.looks_around(place)) {
    seen = look_around(body, place, force, {.made = step, .whole = step, .end = time}, scheme,
                       neighbor_at);
  }
  level = next_level(level, scheme.top_level(now), limit, seen.longest_step, scheme);

  body.short_steps = level < scheme.stall_level ? body.short_steps + 1 : 0;
  if (!limit.allows(scheme.min_step, step)) body.short_steps = stall_steps;
  const bool is_tracer = place >= scheme.stars;
  if (seen.incident.fate == Fate::goes_on && body.short_steps >= stall_steps) {
    seen.incident = {is_tracer ? Fate::min_dt : Fate::stall, place, force.neighbor, time};
  }
  if (is_tracer && seen.incident.fate != Fate::goes_on) level = removed;
  const bool follows = seen.is_satellite && seen.host_jumps;
  return {seen.incident, jump, bend, follows ? force.neighbor : nobody};
}

}  // namespace warpstep::cluster
