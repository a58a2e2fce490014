#include "md/roles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "md/conversion.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md {
namespace {

std::uint32_t bit_of(int group) { return group == everyone ? 0 : 1U << group; }

unsigned bits_of(const Axes& axes) {
  return (axes[0] ? 1U : 0U) | (axes[1] ? 2U : 0U) | (axes[2] ? 4U : 0U);
}

bool in_region(const Group& group, const Vec3d& position) {
  for (int axis = 0; group.block && axis < 3; ++axis) {
    if (position[axis] < group.block->low[axis] || position[axis] >= group.block->high[axis]) {
      return false;
    }
  }
  if (!group.sphere) return true;
  const Vec3d offset = position - group.sphere->centre;
  return dot(offset, offset) <= group.sphere->radius * group.sphere->radius;
}

void check_baths_apart(const State& state, const Stage& stage) {
  std::uint32_t bathed = 0;
  for (const GroupBath& each : stage.group_baths) bathed |= bit_of(each.group);
  for (std::size_t id = 0; id < state.groups.size(); ++id) {
    const std::uint32_t own = state.groups[id] & bathed;
    if (std::popcount(own) < 2) continue;
    throw InputError(fmt::format(
        "Particle {} is in the groups \"{}\" and \"{}\", and each has a thermostat. Choose groups "
        "that do not overlap.",
        id, stage.groups[std::countr_zero(own)].name, stage.groups[std::bit_width(own) - 1].name));
  }
}

}  // namespace

bool contains(const Group& group, std::size_t id, std::uint32_t type, const Vec3d& position) {
  const auto holds_id = [id](const auto& range) { return range[0] <= id && id <= range[1]; };
  return (group.types.empty() || std::ranges::count(group.types, type) > 0) &&
         (!(group.block || group.sphere) || in_region(group, position) != group.outside) &&
         (group.ids.empty() || std::ranges::any_of(group.ids, holds_id));
}

void choose_groups(State& state, const Stage& stage) {
  std::uint32_t used = 0;
  for (const GroupBath& each : stage.group_baths) used |= bit_of(each.group);
  for (const Frozen& each : stage.frozen) used |= bit_of(each.group);
  for (const External& each : stage.interactions.externals) used |= bit_of(each.group);

  for (std::uint32_t fresh = used & ~state.chosen_groups; fresh != 0; fresh &= fresh - 1) {
    const int number = std::countr_zero(fresh);
    Group group = stage.groups.at(number);
    // A long list of ids is walked once, not once for each particle.
    std::vector<bool> listed(state.size(), group.ids.empty());
    for (const auto [first, last] : std::exchange(group.ids, {})) {
      for (std::size_t id = first; id <= last && id < state.size(); ++id) listed[id] = true;
    }
    state.groups.resize(state.size());
    for (std::size_t id = 0; id < state.size(); ++id) {
      const Vec3d position = placement_of(state).position(state.coordinates[id]);
      if (listed[id] && contains(group, id, state.types[id], position)) {
        state.groups[id] |= bit_of(number);
      }
    }
  }
  state.chosen_groups |= used;
  check_baths_apart(state, stage);
}

std::uint32_t empty_groups(const State& state) {
  std::uint32_t empty = state.chosen_groups;
  for (const std::uint32_t groups : state.groups) empty &= ~groups;
  return empty;
}

Part part_of(const State& state, const Stage& stage, std::size_t id) {
  const std::uint32_t groups = state.groups.empty() ? 0 : state.groups[id];
  const auto is_in = [groups](int group) { return (groups & bit_of(group)) == bit_of(group); };
  unsigned mobile = (1U << state.box.dimensions) - 1;
  for (const Frozen& frozen : stage.frozen) {
    if (is_in(frozen.group)) mobile &= ~bits_of(frozen.axes);
  }
  std::size_t bath = 0;
  for (std::size_t number = 0; number < stage.group_baths.size(); ++number) {
    if (is_in(stage.group_baths[number].group)) bath = number + 1;
  }
  return {static_cast<std::uint8_t>(mobile),
          static_cast<std::uint8_t>(mobile & bits_of(bath_of(stage, bath).axes)),
          static_cast<std::uint8_t>(bath)};
}

const Bath& bath_of(const Stage& stage, std::size_t number) {
  return number == 0 ? stage.bath : stage.group_baths[number - 1].bath;
}

bool conserves_momentum(const Stage& stage) {
  const auto propels = [](const Propulsion& each) { return each.kind != Propulsion::Kind::none; };
  return stage.interactions.externals.empty() && stage.frozen.empty() &&
         stage.group_baths.empty() && std::ranges::none_of(stage.propulsion, propels) &&
         stage.bath.thermostat != Thermostat::langevin &&
         stage.bath.thermostat != Thermostat::brownian;
}

Freedom count_freedom(const State& state, const Stage& stage) {
  Freedom freedom{.conserves_momentum = conserves_momentum(stage)};
  for (std::size_t id = 0; id < state.size(); ++id) {
    const Part part = part_of(state, stage, id);
    for (int axis = 0; axis < 3; ++axis) {
      if ((part.mobile >> axis & 1U) != 0) freedom.mobile_mass[axis] += state.masses[id];
    }
    if (id == 0 && freedom.conserves_momentum) continue;
    freedom.total += std::popcount(part.mobile);
    freedom.of_bath[part.bath] += std::popcount(part.bathed);
  }
  return freedom;
}

}  // namespace warpstep::md
