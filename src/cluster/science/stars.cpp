#include "cluster/science/stars.hpp"

namespace warpstep::cluster {

Stars::Stars(const Snapshot& snapshot) : potential_energy(snapshot.potential_energy) {
  const Bodies& bodies = snapshot.bodies;
  for (std::size_t row = 0; row < bodies.size(); ++row) {
    if (snapshot.gone[row] || snapshot.is_tracer[row]) continue;
    members.push_back({row, bodies.masses[row], bodies.positions[row], bodies.velocities[row],
                       snapshot.potentials[row]});
    mass += bodies.masses[row];
  }
  if (members.empty()) return;

  const auto recentre = [&](Vec3d Star::*part) {
    const Vec3d first = members.front().*part;
    Vec3d offset{};
    for (const Star& star : members) offset = offset + star.mass / mass * (star.*part - first);
    for (Star& star : members) star.*part = star.*part - first - offset;
    return first + offset;
  };
  position = recentre(&Star::position);
  velocity = recentre(&Star::velocity);
  for (const Star& star : members)
    kinetic_energy += star.mass / 2 * dot(star.velocity, star.velocity);
}

}  // namespace warpstep::cluster
