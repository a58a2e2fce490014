#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/box.hpp"
#include "core/vec3.hpp"
#include "md/control.hpp"
#include "md/model.hpp"

namespace warpstep::md {

/// Internal units in the user's units. They are powers of two, so conversion is exact, and near the
/// model's own scales, so that single precision neither overflows nor underflows.
struct Units {
  double length = 1, mass = 1, time = 1;

  [[nodiscard]] double velocity() const { return length / time; }
  [[nodiscard]] double energy() const { return mass * velocity() * velocity(); }
};

/// What belongs to a system as a whole.
struct Overall {
  Units units;
  /// The arithmetic in use. A `mixed` run turns `full` when its frame outgrows 32-bit coordinates.
  Precision precision = Precision::mixed;

  Box box;  ///< The user's box.
  /// What the coordinates span: the box, with each open edge stretched so that the particles keep
  /// to its middle half and never meet an image.
  Box frame;
  Vec3d frame_centre{};

  /// What the stage's ramp or shear takes the frame to, as lx, ly, lz, xy, xz, yz.
  std::array<double, 6> frame_goal{};

  std::int64_t step = 0;
  std::int64_t stage_start = 0;
  /// Velocities belong to the instant of the positions at this step, and lag half a step after it.
  std::int64_t synchronized_step = 0;
  Control control;
  int force_exponent = 0;           ///< See quanta.hpp.
  std::uint32_t chosen_groups = 0;  ///< Bit k is set once group k has its members.

  std::int64_t swaps_tried = 0, swaps_made = 0;  ///< In this stage.
};

/// Everything that decides the next step, exactly, in internal units and in id order. It is the
/// same for every device and plan.
struct State : Overall {
  std::vector<Vec3<std::int64_t>> coordinates;  ///< See core/fixed_point.hpp.
  std::vector<Vec3i> images;
  std::vector<Vec3d> velocities;  ///< In `mixed`, each is a float. Peculiar, under shear.
  std::vector<double> masses;
  std::vector<std::uint32_t> types;

  // Each of these is empty until a run has a use for it.
  std::vector<double> diameters;
  std::vector<std::uint32_t> groups;      ///< Bit k is set in the members of group k.
  std::vector<Vec3d> headings;            ///< Of self-propulsion. In `mixed`, each is a float.
  std::vector<Vec3<std::int64_t>> sites;  ///< The coordinates that tethers pull towards.

  [[nodiscard]] std::size_t size() const { return coordinates.size(); }

  /// The table of per-particle fields: calls `visit(name, column)` for each that is in use.
  template <class Self, class Visit>
  static void for_each_field(Self& state, Visit visit) {
    visit("coordinates", state.coordinates);
    visit("images", state.images);
    visit("velocities", state.velocities);
    visit("masses", state.masses);
    visit("types", state.types);
    if (!state.diameters.empty()) visit("diameters", state.diameters);
    if (!state.groups.empty()) visit("groups", state.groups);
    if (!state.headings.empty()) visit("headings", state.headings);
    if (!state.sites.empty()) visit("sites", state.sites);
  }
};

/// A wrapping sum of a hash for each particle, plus one for the rest, so it needs no gather.
std::uint64_t state_hash(const State& state);

}  // namespace warpstep::md
