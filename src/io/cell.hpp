#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/configuration.hpp"
#include "io/frame.hpp"

namespace warpstep::io {

/// Three edges that may point anywhere, as files give them.
using Cell = std::array<Vec3d, 3>;

/// Whether the first two edges span a plane. The third may be anything, as in two dimensions.
[[nodiscard]] bool has_base(const Cell& cell);

/// Gives `configuration` the fully periodic box of `cell`, which must have a base, and turns its
/// particles with it. No rotation makes a left-handed cell right-handed, so there the third edge is
/// reversed: the lattice is the same, and the particles are not mirrored. A cell that already has
/// Box's form changes no bit.
void adopt_cell(const Cell& cell, Configuration& configuration);

/// The same for a cell whose edges begin at `corner`, which gives the frame its centre.
void adopt_cell(const Cell& cell, Vec3d corner, Frame& frame);

/// Where the edges of the frame's box begin.
[[nodiscard]] Vec3d corner_of(const Frame& frame);

/// An open cube about the origin, for a format that needs a box with every particle inside.
[[nodiscard]] Box enclosing_box(const std::vector<Vec3d>& positions);

/// A copy with every particle inside the periodic faces of the box about `centre`, and images that
/// count the moves; nothing if all are there already. Throws RunError if an image overflows.
[[nodiscard]] std::optional<Configuration> wrapped(const Configuration& configuration,
                                                   Vec3d centre = {});

}  // namespace warpstep::io
