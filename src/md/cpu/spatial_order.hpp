#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/box.hpp"
#include "md/cpu/particles.hpp"

namespace warpstep::md::cpu {

/// The order of the leaves of a k-d tree whose cuts fall on multiples of powers of two, so that any
/// aligned run of 2^k particles is compact in space, whatever the density and the box.
template <class Real>
class SpatialOrder {
 public:
  SpatialOrder() = default;
  /// Runs of `leaf` particles are left unsorted. The ghosts are sorted among themselves.
  SpatialOrder(IndexRange particles, IndexRange ghosts, std::size_t leaf);

  /// For each index, the particle that belongs there.
  const Column<std::uint32_t>& sort(Team& team, const Box& frame,
                                    const Columns<Fixed<Real>>& coordinates);
  [[nodiscard]] std::size_t memory() const { return bytes_held(points_, order_); }

 private:
  struct Point {
    std::array<Fixed<Real>, 3> coordinates;
    std::uint32_t index;
  };

  [[nodiscard]] int longest_axis(IndexRange range) const;
  void split(IndexRange range);

  Vec3d widths_{};
  IndexRange particles_, ghosts_;
  std::size_t leaf_ = 0;
  std::vector<Point> points_;
  Column<std::uint32_t> order_;
};

}  // namespace warpstep::md::cpu
