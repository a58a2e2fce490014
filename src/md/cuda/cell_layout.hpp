#pragma once

#include <cstdint>

#include "core/box.hpp"
#include "md/cuda/views.hpp"

namespace warpstep::md::cuda {

/// The most cells that `lay_out_cells` asks for.
std::uint32_t max_cells(std::uint32_t particles);

/// Sets the shape of a grid in which particles within `range` are within `reach` cells.
void lay_out_cells(CellGrid& grid, const Box& frame, double range, std::uint32_t particles);

}  // namespace warpstep::md::cuda
