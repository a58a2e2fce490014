#pragma once

#include <array>

#include "core/configuration.hpp"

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

}  // namespace warpstep::io
