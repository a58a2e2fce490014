#include "cluster/science/hosts.hpp"

#include <algorithm>
#include <cmath>

#include "cluster/science/star_tree.hpp"
#include "core/orbit.hpp"

namespace warpstep::cluster {

std::vector<std::optional<Host>> find_hosts(const Snapshot& snapshot,
                                            double gravitational_constant) {
  const Bodies& bodies = snapshot.bodies;
  std::vector<std::optional<Host>> hosts(bodies.size());
  const Stars stars(snapshot);
  if (stars.members.empty()) return hosts;
  const StarTree tree(stars.members);
  const std::size_t heaviest = std::ranges::max(stars.members, {}, &Star::mass).row;

  for (std::size_t row = 0; row < bodies.size(); ++row) {
    if (!snapshot.is_tracer[row] || snapshot.gone[row]) continue;
    const auto consider = [&](std::size_t star) {
      const OrbitState state = {bodies.positions[row] - bodies.positions[star],
                                bodies.velocities[row] - bodies.velocities[star]};
      const double mu = gravitational_constant * bodies.masses[star];
      const double distance = std::sqrt(dot(state.position, state.position));
      if (distance == 0 || distance * dot(state.velocity, state.velocity) >= 2 * mu) return;
      const auto orbit = orbit_of(state, mu);
      if (!hosts[row] || orbit.a < hosts[row]->a) hosts[row] = Host{star, orbit.a, orbit.e};
    };
    consider(heaviest);
    for (const Neighbors::Entry& near : tree.nearest(bodies.positions[row] - stars.position)) {
      consider(stars.members[near.star].row);
    }
  }
  return hosts;
}

}  // namespace warpstep::cluster
