#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/box.hpp"
#include "core/vec3.hpp"
#include "md/model.hpp"

namespace warpstep::md {

/// Internal units in the user's units. They are powers of two, so conversion is exact, and near the
/// model's own scales, so that single precision neither overflows nor underflows.
struct Units {
  double length = 1, mass = 1, time = 1;

  [[nodiscard]] double velocity() const { return length / time; }
  [[nodiscard]] double energy() const { return mass * velocity() * velocity(); }
};

/// Everything that decides the next step, exactly, in internal units and in id order. It is the
/// same for every device and plan.
struct State {
  Units units;
  /// The arithmetic in use. A `mixed` run turns `full` when its frame outgrows 32-bit coordinates.
  Precision precision = Precision::mixed;

  Box box;  ///< The user's box.
  /// What the coordinates span: the box, with each open edge stretched so that the particles keep
  /// to its middle half and never meet an image.
  Box frame;
  Vec3d frame_centre{};

  std::int64_t step = 0;
  /// Velocities belong to the instant of the positions at this step, and lag half a step after it.
  std::int64_t stage_start = 0;
  double friction = 0;
  int force_exponent = 0;  ///< See quanta.hpp.

  std::vector<Vec3<std::int64_t>> coordinates;  ///< See core/fixed_point.hpp.
  std::vector<Vec3i> images;
  std::vector<Vec3d> velocities;  ///< In `mixed`, each is a float.
  std::vector<double> masses;
  std::vector<std::uint32_t> types;

  [[nodiscard]] std::size_t size() const { return coordinates.size(); }

  /// The table of per-particle fields: calls `visit(name, column)` for each.
  template <class Self, class Visit>
  static void for_each_field(Self& state, Visit visit) {
    visit("coordinates", state.coordinates);
    visit("images", state.images);
    visit("velocities", state.velocities);
    visit("masses", state.masses);
    visit("types", state.types);
  }
};

/// A wrapping sum of a hash for each particle, plus one for the rest, so it needs no gather.
std::uint64_t state_hash(const State& state);

}  // namespace warpstep::md
