#pragma once

#include <cmath>
#include <cstdint>

#include "cluster/physics/external.hpp"
#include "cluster/physics/hermite.hpp"
#include "cluster/physics/passage.hpp"
#include "cluster/scheme.hpp"

/// The end of one body's step, once the stars' force on it is known: the same on every device.
namespace warpstep::cluster {

enum class Fate : std::uint8_t { goes_on, hit, min_dt, escape, collision, stall };

struct Incident {
  Fate fate = Fate::goes_on;
  std::uint32_t body = 0;
  std::int32_t other = nobody;
  double time = 0;  ///< At which the step ended, since tick 0.
  double ago = 0;   ///< How long before that the two touched.

  [[nodiscard]] WARPSTEP_INLINE bool halts() const { return fate >= Fate::collision; }
  /// A stall is not: it shows in the star's `short_steps`.
  [[nodiscard]] WARPSTEP_INLINE bool is_logged() const {
    return fate != Fate::goes_on && fate != Fate::stall;
  }
};

/// A star at the time of the block, as it was known before the block.
struct alignas(16) Neighbor {
  Orbit orbit;
  double radius;
  double step;
};

WARPSTEP_INLINE Neighbor as_neighbor(const Body& star, double elapsed, double step) {
  return {predicted(star.orbit, elapsed), star.radius, step};
}

/// Gives an orbit the stars' force and the fields'.
WARPSTEP_INLINE void set_force(Orbit& orbit, const Force& force, const Scheme& scheme) {
  orbit.acceleration = force.acceleration;
  orbit.jerk = force.jerk;
  for (std::uint32_t field = 0; field < scheme.field_count; ++field) {
    const Pull pull = pull_of(scheme.fields[field], orbit.position, orbit.velocity);
    orbit.acceleration = orbit.acceleration + pull.acceleration;
    orbit.jerk = orbit.jerk + pull.jerk;
  }
}

/// No more than the sum of the sizes of the stars' pulls, by the Cauchy-Schwarz inequality.
WARPSTEP_INLINE double gross_acceleration(const Body& body, const Force& force,
                                          const Scheme& scheme) {
  const double others = scheme.total_mass - body.mass;
  return others > 0 ? force.potential * force.potential / others : 0;
}

/// Corrects the orbit; if the force is not finite, it is only predicted.
WARPSTEP_INLINE StepLimit move(Body& body, const Force& force, double step, const Scheme& scheme) {
  Orbit end = predicted(body.orbit, step);
  set_force(end, force, scheme);
  const HigherTerms higher = correct(body.orbit, end, step);
  const bool finite = std::isfinite(dot(higher.snap, higher.snap));
  body.orbit = finite ? end : predicted(body.orbit, step);
  return {end, higher, step, scheme.eta, scheme.rounding, gross_acceleration(body, force, scheme)};
}

/// What a body met in the step that it has just made, which ended at `time`.
template <class NeighborAt>
WARPSTEP_INLINE Incident review(Body& body, std::uint32_t place, const Force& force, double step,
                                double time, const Scheme& scheme, NeighborAt neighbor_at) {
  const bool is_tracer = place >= scheme.stars;
  if (force.neighbor != nobody && (is_tracer || scheme.collides)) {
    const Neighbor star = neighbor_at(force.neighbor);
    // A star's cubic says little about where it was many of its own steps ago.
    const Passage passage(body.orbit, star.orbit, scalar::min(step, 4 * star.step));
    const double distance = passage.least_distance();
    if (is_tracer && distance < body.closest) {
      body.closest = distance;
      body.closest_star = force.neighbor;
    }
    if (const double reach = body.radius + star.radius; scheme.collides && distance < reach) {
      return {is_tracer ? Fate::hit : Fate::collision, place, force.neighbor, time,
              passage.contact_ago(reach)};
    }
  }
  if (is_tracer) {
    const Vec3d offset =
        scheme.stars > 0 ? 1 / scheme.total_mass * force.moment : body.orbit.position;
    if (dot(offset, offset) > scheme.escape_radius * scheme.escape_radius) {
      return {Fate::escape, place, nobody, time};
    }
  }
  return {};
}

/// The longest step that the limit allows, at most twice the last and no longer than the block's.
WARPSTEP_INLINE Level next_level(Level level, Level top, const StepLimit& limit,
                                 const Scheme& scheme) {
  const double last = scheme.step(level);
  double next = level < top ? 2 * last : last;
  if (level < top) ++level;
  for (; level > 0 && !limit.allows(next, last); --level) next *= 0.5;
  return level;
}

/// Moves a body of the block at `now` to that time, and gives it its next level.
template <bool may_watch, class NeighborAt>
WARPSTEP_INLINE Incident finish_step(Body& body, Level& level, std::uint32_t place,
                                     const Force& force, std::int64_t now, const Scheme& scheme,
                                     NeighborAt neighbor_at) {
  const double step = scheme.step(level);
  const double time = scheme.tick * static_cast<double>(now);
  const StepLimit limit = move(body, force, step, scheme);
  level = next_level(level, scheme.top_level(now), limit, scheme);
  const bool too_short = !limit.allows(scheme.min_step, step);

  Incident incident;
  if (may_watch && scheme.watch != Watch::none) {
    incident = review(body, place, force, step, time, scheme, neighbor_at);
  }
  if (place >= scheme.stars) {
    if (incident.fate == Fate::goes_on && too_short) {
      incident = {Fate::min_dt, place, force.neighbor, time};
    }
    if (incident.fate != Fate::goes_on) level = removed;
  } else if (incident.fate == Fate::goes_on) {
    body.short_steps = too_short                    ? stall_steps
                       : level < scheme.stall_level ? body.short_steps + 1
                                                    : 0;
    if (body.short_steps >= stall_steps) incident.fate = Fate::stall;
  }
  return incident;
}

}  // namespace warpstep::cluster
