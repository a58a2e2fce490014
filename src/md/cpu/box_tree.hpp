#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/box.hpp"
#include "md/cpu/particles.hpp"

namespace warpstep::md::cpu {

inline constexpr std::size_t fan_out = 16;

/// A bounding box in the periodic frame. Its reach is half its size, in coordinates.
template <class Real>
struct Bounds {
  Vec3<Fixed<Real>> centre;
  Vec3<Real> reach;
};

/// The bounds of `fan_out` siblings, laid out for vectors. An absent one has a reach of -infinity.
template <class Real>
struct alignas(64) Siblings {
  Vec3<std::array<Fixed<Real>, fan_out>> centres;
  Vec3<std::array<Real, fan_out>> reaches;

  static Siblings absent();

  [[nodiscard]] Bounds<Real> get(std::size_t child) const {
    return {{centres.x[child], centres.y[child], centres.z[child]},
            {reaches.x[child], reaches.y[child], reaches.z[child]}};
  }
  void set(std::size_t child, const Bounds<Real>& bounds) {
    for (int axis = 0; axis < 3; ++axis) {
      centres[axis][child] = bounds.centre[axis];
      reaches[axis][child] = bounds.reach[axis];
    }
  }
};

/// Bounding boxes over runs of particles: level 0 has one for each cluster, level 1 for each group
/// of `fan_out` clusters, and so on up to one set of siblings.
///
/// It stands where other codes have a grid of cells. Its size follows the particles and not the
/// volume, a small or tilted frame is no special case, and it is right for particles in any order,
/// so they need sorting only now and then.
template <class Real>
class BoxTree {
 public:
  BoxTree() = default;
  BoxTree(IndexRange particles, std::size_t cluster_size);

  /// A cluster's box grows on every side by the largest of its `overhangs`, if there are any.
  void fit(Team& team, const Box& frame, const Columns<Fixed<Real>>& coordinates,
           const Column<Real>& overhangs);

  [[nodiscard]] std::size_t top_level() const { return levels_.size() - 1; }
  /// The nodes of `level` under node `parent` of the level above.
  [[nodiscard]] const Siblings<Real>& children(std::size_t level, std::size_t parent) const {
    return levels_[level][parent];
  }
  [[nodiscard]] Bounds<Real> bounds(std::size_t level, std::size_t node) const {
    return levels_[level][node / fan_out].get(node % fan_out);
  }
  /// Gaps between boxes along each axis, times these, make a vector no longer than their distance.
  [[nodiscard]] const Vec3<Real>& gap_scale() const { return gap_scale_; }
  [[nodiscard]] std::size_t memory() const;

 private:
  void fit_parent(std::size_t level, std::size_t parent);

  IndexRange particles_;
  std::size_t cluster_size_ = 0;
  Vec3<Real> gap_scale_{};
  std::vector<std::vector<Siblings<Real>>> levels_;
};

}  // namespace warpstep::md::cpu
