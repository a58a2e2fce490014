#include "md/cuda/cell_layout.hpp"

#include <algorithm>
#include <cmath>

namespace warpstep::md::cuda {

std::uint32_t max_cells(std::uint32_t particles) { return particles + 256; }

void lay_out_cells(CellGrid& grid, const Box& frame, double range, std::uint32_t particles) {
  // Binning looks at 32 bits of a coordinate. The margin covers that, up to the most cells in a
  // row.
  constexpr double margin = 1.001, most_in_a_row = 0x1p20;
  grid.folds = {1, 1, 1};
  const auto cells_along = [&](int axis) {
    if (axis >= frame.dimensions) return 1.0;
    const double width = frame.width(axis) / static_cast<double>(grid.folds[axis]);
    const double cell =
        std::max(margin * range / CellGrid::reach(axis), frame.width(axis) * 0x1p-50);
    return std::max(1.0, std::floor(width / cell));
  };
  for (;;) {
    const Vec3d cells{cells_along(0), cells_along(1), cells_along(2)};
    if (cells.x * cells.y * cells.z <= max_cells(particles) &&
        std::max({cells.x, cells.y, cells.z}) <= most_in_a_row) {
      grid.cells = vec_cast<std::uint32_t>(cells);
      return;
    }
    int longest = 0;
    for (int axis = 1; axis < 3; ++axis) {
      if (cells[axis] / CellGrid::reach(axis) >= cells[longest] / CellGrid::reach(longest))
        longest = axis;
    }
    grid.folds[longest] *= 2;
  }
}

}  // namespace warpstep::md::cuda
