#pragma once

#include <array>

#include "core/vec3.hpp"

namespace warpstep {

/// A triclinic box centred on the origin, with edges (lx, 0, 0), (xy, ly, 0) and (xz, yz, lz).
/// Tilts are lengths. In two dimensions the third edge is ignored.
struct Box {
  double lx = 0, ly = 0, lz = 0;
  double xy = 0, xz = 0, yz = 0;
  std::array<bool, 3> periodic = {true, true, true};
  int dimensions = 3;

  /// Zero for the third edge of a two-dimensional box.
  [[nodiscard]] Vec3d edge(int axis) const;
  /// The area in two dimensions.
  [[nodiscard]] double volume() const;
  /// The distance between the two faces that an edge joins; infinite for an ignored edge.
  [[nodiscard]] double width(int axis) const;
  [[nodiscard]] bool tilted() const;

  /// Coordinates along the edges: the box is [-1/2, 1/2) in each.
  [[nodiscard]] Vec3d to_fractions(Vec3d position) const;
  [[nodiscard]] Vec3d to_position(Vec3d fractions) const;

  [[nodiscard]] Box scaled(double factor) const;
  [[nodiscard]] Box with_edge_scaled(int axis, double factor) const;

  bool operator==(const Box&) const = default;
};

}  // namespace warpstep
