#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "md/cpu/particles.hpp"

namespace warpstep::md::cpu {

/// The pairs of a few rows of the list that are in range now, side by side.
///
/// Only a quarter of a tile's lanes hold such a pair, and a tenth where the cutoff is short. So a
/// potential that is dear to compute or to look up is given these, in a loop of its own.
template <class Real>
struct NearPairs {
  /// Rows are taken until they have this many tiles: enough to spread the cost of calling a layer's
  /// loop, and few enough to stay in the first cache.
  static constexpr std::size_t enough_tiles = 48;

  /// What one tile gave.
  struct Share {
    std::uint32_t first;  ///< The place of its first pair.
    std::uint32_t lanes;  ///< A bit for each that is in range.
  };

  void make_room(std::size_t longest_row, std::size_t lanes) {
    const std::size_t most = enough_tiles + longest_row + 1;
    if (most <= shares.size()) return;
    shares.resize(most);
    separations.resize(3 * most * lanes);
    for (Column<Real>* column : {&r2, &diameters[0], &diameters[1], &force_over_r}) {
      column->resize(most * lanes);
    }
    for (Column<Fixed<Real>>* column :
         {&places, &indices[0], &indices[1], &differences.x, &differences.y, &differences.z}) {
      column->resize(most * lanes);
    }
  }

  [[nodiscard]] std::size_t memory() const {
    return bytes_held(shares, separations) + 10 * bytes_held(r2);
  }

  IndexRange rows;

  // For each of their tiles.
  std::vector<Share> shares;
  Column<Real> separations;  ///< Three vectors.

  // For each pair. The lanes past the last hold what earlier tiles left, which is safe to look up.
  std::size_t size = 0;
  Column<Real> r2;
  Column<Fixed<Real>> places;             ///< In a layer of the table, if types matter.
  std::array<Column<Real>, 2> diameters;  ///< If they matter.
  Column<Real> force_over_r;

  // Only where they are asked for.
  std::array<Column<Fixed<Real>>, 2> indices;
  Columns<Fixed<Real>> differences;
};

}  // namespace warpstep::md::cpu
