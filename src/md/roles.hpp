#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "md/model.hpp"
#include "md/state.hpp"

/// Which particles a stage moves, and which bath each is in.
namespace warpstep::md {

/// `position` is wrapped, and in the user's units.
bool contains(const Group& group, std::size_t id, std::uint32_t type, const Vec3d& position);

/// Gives their members to the groups that the stage is the first to use. Throws InputError for a
/// particle in two groups with baths.
void choose_groups(State& state, const Stage& stage);

/// A bit for each group that has been chosen and has no member.
std::uint32_t empty_groups(const State& state);

/// Axes are bits.
struct Part {
  std::uint8_t mobile, bathed;
  std::uint8_t bath;  ///< 0 is the stage's own, and the groups' follow.
};

Part part_of(const State& state, const Stage& stage, std::size_t id);
const Bath& bath_of(const Stage& stage, std::size_t number);

/// Where it does, that takes one particle's worth of freedom.
bool conserves_momentum(const Stage& stage);

struct Freedom {
  std::int64_t total = 0;
  std::array<std::int64_t, max_baths> of_bath{};
  Vec3d mobile_mass{};
  bool conserves_momentum = true;
};

Freedom count_freedom(const State& state, const Stage& stage);

}  // namespace warpstep::md
