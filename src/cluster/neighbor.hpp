#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "cluster/incident.hpp"
#include "cluster/physics/passage.hpp"
#include "cluster/scheme.hpp"

/// What a body makes of the star that a `Watch::swept` sum has singled out for it.
namespace warpstep::cluster {

/// A star at the time of the block, as it was known before the block.
struct alignas(16) Neighbor {
  Orbit orbit;
  Bend bend;
  double mass, radius, elapsed, step;
};

WARPSTEP_INLINE Neighbor as_neighbor(const Body& star, Bend bend, double elapsed, double step) {
  return {predicted(star.orbit, elapsed), bend, star.mass, star.radius, elapsed, step};
}

/// What the corrector adds to a prediction.
struct alignas(16) Jump {
  Vec3d position, velocity;

  WARPSTEP_INLINE void apply_to(Orbit& orbit) const {
    orbit.position = orbit.position + position;
    orbit.velocity = orbit.velocity + velocity;
  }
};

/// A satellite too light to shorten its host's step circles the predicted host, which lacks its
/// bend and then jumps. Either would pump the eccentricity, so the satellite is denied the same
/// bend, here for its last step, and later shares the jump.
WARPSTEP_INLINE Jump unbending(const Neighbor& host, double step) {
  const auto lag = [&](double t) {
    const auto& [snap, crackle] = host.bend;
    return Jump{t * t * t * t * (1.0 / 24 * snap + t * (1.0 / 120) * crackle),
                t * t * t * (1.0 / 6 * snap + t * (1.0 / 24) * crackle)};
  };
  const Jump before = lag(host.elapsed - step);
  const Jump after = lag(host.elapsed);
  return {before.position + step * before.velocity - after.position,
          before.velocity - after.velocity};
}

/// A step that has just been made. For output it is less than the body's whole step.
struct Stride {
  double made, whole, end;
};

struct Sighting {
  Incident incident{};
  /// A light star shows in Aarseth's criterion too late: one step would pass it, or land on it.
  double longest_step = std::numeric_limits<double>::infinity();
  bool is_satellite = false;
  bool host_jumps = false;  ///< Its step ends now too.
};

/// `stars` moves with the stars' centre of mass, as far as that is known.
WARPSTEP_INLINE Incident escape_of(const Body& tracer, std::uint32_t place, const Force& force,
                                   Orbit stars, Stride stride, const Scheme& scheme) {
  if (scheme.stars > 0)
    stars.position = tracer.orbit.position + 1 / scheme.total_mass * force.moment;
  const Vec3d offset = stars.position - tracer.orbit.position;
  if (dot(offset, offset) <= scheme.escape_radius * scheme.escape_radius) return {};
  return {Fate::escape, place, nobody, stride.end,
          Passage(tracer.orbit, stars, stride.made).parting_ago(scheme.escape_radius)};
}

/// Also keeps a tracer's closest approach, and a satellite with its host.
template <class NeighborAt>
WARPSTEP_INLINE Sighting look_around(Body& body, std::uint32_t place, const Force& force,
                                     Stride stride, const Scheme& scheme, NeighborAt neighbor_at) {
  const bool is_tracer = place >= scheme.stars;
  Sighting seen;
  Orbit stars{{}, scheme.stars_velocity, {}, {}};
  if (force.neighbor != nobody) {
    const Neighbor star = neighbor_at(force.neighbor);
    const Vec3d r = star.orbit.position - body.orbit.position;
    const Vec3d w = star.orbit.velocity - body.orbit.velocity;
    const double softened = std::sqrt(dot(r, r) + scheme.softening_squared);
    seen.longest_step = softened * std::sqrt(scalar::min(9 * scheme.eta, 0.25) / dot(w, w));
    // It goes round about once in a step of the star, or more often.
    seen.is_satellite = 32 * stride.whole <= star.step && softened * dot(w, w) < 2 * star.mass;
    if (seen.is_satellite) unbending(star, stride.made).apply_to(body.orbit);
    seen.host_jumps = star.elapsed == star.step;
    if (scheme.field_count > 0) stars = star.orbit;

    // A star's cubic says little about where it was many of its own steps ago.
    const Passage passage(body.orbit, star.orbit, scalar::min(stride.made, 4 * star.step));
    const double distance = passage.least_distance();
    if (is_tracer && distance < body.closest) {
      body.closest = distance;
      body.closest_star = force.neighbor;
    }
    if (const double reach = body.radius + star.radius; scheme.collides && distance < reach) {
      seen.incident = {is_tracer ? Fate::hit : Fate::collision, place, force.neighbor, stride.end,
                       passage.contact_ago(reach)};
      return seen;
    }
  }
  if (is_tracer) seen.incident = escape_of(body, place, force, stars, stride, scheme);
  return seen;
}

}  // namespace warpstep::cluster
