#include "md/state.hpp"

#include <bit>

#include "core/hasher.hpp"

namespace warpstep::md {

std::uint64_t state_hash(const State& state) {
  Hasher global;
  global.add(Vec3d{state.units.length, state.units.mass, state.units.time});
  global.add(state.precision);
  for (int axis = 0; axis < 3; ++axis) {
    global.add(state.box.edge(axis));
    global.add(state.frame.edge(axis));
    global.add(state.box.periodic[axis]);
  }
  global.add(state.frame_centre);
  global.add(state.step);
  global.add(state.stage_start);
  global.add(state.synchronized_step);
  for (const double part : state.frame_goal) global.add(part);
  for (const double part :
       std::bit_cast<std::array<double, sizeof(Control) / sizeof(double)>>(state.control)) {
    global.add(part);
  }
  global.add(state.chosen_groups);
  global.add(state.swaps_tried);
  global.add(state.swaps_made);
  global.add(state.force_exponent);

  std::uint64_t sum = global.value();
  for (std::size_t id = 0; id < state.size(); ++id) {
    Hasher particle;
    particle.add(id);
    State::for_each_field(state,
                          [&](auto /*name*/, const auto& field) { particle.add(field[id]); });
    sum += particle.value();
  }
  return sum;
}

}  // namespace warpstep::md
