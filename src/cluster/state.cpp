#include "cluster/state.hpp"

#include "core/hasher.hpp"

namespace warpstep::cluster {

std::uint64_t state_hash(const State& state) {
  Hasher global;
  global.add(Vec3d{state.frame.length, state.frame.time, state.tick});
  global.add(state.frame.origin);
  global.add(state.frame.drift);
  global.add(state.epoch);
  global.add(state.now);

  std::uint64_t sum = global.value();
  for (std::size_t place = 0; place < state.bodies.size(); ++place) {
    const Body& body = state.bodies[place];
    Hasher one;
    one.add(state.rows[place]);
    one.add(state.levels[place]);
    for (const Vec3d& part : {body.orbit.position, body.orbit.velocity, body.orbit.acceleration,
                              body.orbit.jerk, Vec3d{body.mass, body.radius, body.closest}}) {
      one.add(part);
    }
    if (place < state.bends.size()) {
      one.add(state.bends[place].snap);
      one.add(state.bends[place].crackle);
    }
    sum += one.value();
  }
  return sum;
}

}  // namespace warpstep::cluster
