#pragma once

#include <string_view>
#include <vector>

#include "core/box.hpp"
#include "core/vec3.hpp"
#include "run/field.hpp"
#include "run/md/box_keys.hpp"

namespace warpstep::run {

/// A rectangular cell.
struct UnitCell {
  std::string_view name;
  int dimensions;
  Vec3d shape;               ///< The ratios of its edges.
  std::vector<Vec3d> sites;  ///< Fractions of its edges, off the faces, where rounding would wrap.
};

const std::vector<UnitCell>& unit_cells();

struct Lattice {
  const UnitCell* cell = nullptr;
  Counts cells = {1, 1, 1};
  Box extent;  ///< What the cells fill.

  /// A real, because the product of any three counts must not wrap.
  [[nodiscard]] double size() const;
  [[nodiscard]] Box extent_at(double density) const;
  /// Cell by cell, with x fastest.
  [[nodiscard]] std::vector<Vec3d> positions() const;
};

/// The cell that `name` chooses, and `cells`. The extent is left open.
Lattice read_lattice(const Field& table, const Field& name);

}  // namespace warpstep::run
