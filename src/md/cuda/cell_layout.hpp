#pragma once

#include <cmath>
#include <cstdint>

#include "md/cuda/list_views.hpp"
#include "md/geometry.hpp"

/// Fitting a list to a frame: on the host for one that is fixed, and otherwise on the card. The
/// search is right on any grid, so the shapes chosen here decide only its speed.
namespace warpstep::md::cuda {

/// The most cells that a tier's grid has.
WARPSTEP_INLINE std::uint32_t max_cells(std::uint32_t particles) { return particles + 256; }

/// Cells a little wider than `range`, cut along x into as many as four where the table has room.
/// Thinner cells along any axis changed a rebuild's time by under 5% on an H200.
WARPSTEP_INLINE void lay_out_cells(CellGrid& grid, const Vec3d& inverse_width, double range,
                                   std::uint32_t particles) {
  // Binning looks at 32 bits of a coordinate. The margin covers that, up to the most cells in a
  // row.
  constexpr double margin = 1.002, most_in_a_row = 0x1p20;
  const double most = max_cells(particles);
  const auto whole = [](double cells) { return std::fmax(1.0, std::floor(cells)); };
  const auto fitting = [&](double inverse) {
    return inverse > 0 ? 1 / std::fmax(margin * range * inverse, 0x1p-50) : 0.0;
  };
  Vec3d room{fitting(inverse_width.x), fitting(inverse_width.y), fitting(inverse_width.z)};
  Vec3d folds{1, 1, 1};
  for (;;) {
    const double longest = std::fmax(room.x, std::fmax(room.y, room.z));
    if (whole(room.x) * whole(room.y) * whole(room.z) <= most && 4 * longest <= most_in_a_row)
      break;
    if (room.z == longest) {
      room.z /= 2, folds.z *= 2;
    } else if (room.y == longest) {
      room.y /= 2, folds.y *= 2;
    } else {
      room.x /= 2, folds.x *= 2;
    }
  }
  const double rows = whole(room.y) * whole(room.z);
  const Vec3d cells{whole(std::fmin(4 * room.x, most / rows)), whole(room.y), whole(room.z)};
  grid.cells = vec_cast<std::uint32_t>(cells);
  grid.folds = vec_cast<std::uint64_t>(folds);
  grid.cells_per_length = vec_cast<float>(Vec3d{cells.x * folds.x * inverse_width.x,
                                                cells.y * folds.y * inverse_width.y,
                                                cells.z * folds.z * inverse_width.z});
  grid.row_density = static_cast<float>(particles * folds.x * inverse_width.x / rows);
}

/// Marks that repeat after at least `period`, where the frame is that wide. `m` is its inverse.
WARPSTEP_INLINE void lay_out_marks(CellGrid& grid, const Edges& m, const Vec3d& inverse_width,
                                   double period) {
  const auto fitting = [&](double inverse) {
    return std::fmax(1.0, std::floor(1 / std::fmax(period * inverse, 0x1p-50)));
  };
  const Vec3d folds{fitting(inverse_width.x), fitting(inverse_width.y),
                    m.zz > 0 ? fitting(inverse_width.z) : 0.0};
  grid.mark_folds = vec_cast<std::uint64_t>(folds);

  // Gershgorin's bound on how much the map from lengths to periods can stretch a separation.
  const double x = folds.x * inverse_width.x, y = folds.y * inverse_width.y;
  const double z = folds.z * inverse_width.z;
  const double xy = folds.x * folds.y * std::fabs(m.xy * m.yy + m.xz * m.yz);
  const double xz = folds.x * z * std::fabs(m.xz), yz = folds.y * z * std::fabs(m.yz);
  const double most = std::fmax(x * x + xy + xz, std::fmax(y * y + xy + yz, z * z + xz + yz));
  grid.marks_per_length = static_cast<float>(256 * std::sqrt(most));
}

/// Sets the skin, the metric and the grids, for coordinates of `bits` bits.
WARPSTEP_INLINE void fit_to_frame(NeighborList& list, const Edges& frame, int bits) {
  list.skin = fitted_skin(list.wanted_skin, frame, list.max_cutoff);
  list.metric = make_metric<float>(frame, bits);
  const Edges m = inverse(frame);
  const Vec3d inverse_width{std::sqrt(m.xx * m.xx + m.xy * m.xy + m.xz * m.xz),
                            std::sqrt(m.yy * m.yy + m.yz * m.yz), m.zz};

  CellTable& table = list.table;
  table.cells = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (int number = 0; number < list.tier_count; ++number) {
    Tier& tier = list.tiers[number];
    const double range = tier.cell_cutoff + list.skin;
    lay_out_cells(tier.grid, inverse_width, range, tier.count);
    // Candidates from cells lie within two ranges, so a period of three confuses none. A longer one
    // serves a wider search, but is coarser.
    const double widest = std::fmin(2 * (tier.longest_cutoff + list.skin), 8 * range);
    lay_out_marks(tier.grid, m, inverse_width, std::fmax(3 * range, widest));
    tier.grid.first_cell = table.cells;
    table.cells += tier.grid.cells.x * tier.grid.cells.y * tier.grid.cells.z;
  }
  table.chunk_bits = 5;
  while (table.cells >> table.chunk_bits >= CellTable::max_chunks) ++table.chunk_bits;
}

}  // namespace warpstep::md::cuda
