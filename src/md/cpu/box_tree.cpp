#include "md/cpu/box_tree.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "core/exact_sum.hpp"
#include "cpu/team.hpp"

namespace warpstep::md::cpu {
namespace {

/// A distance has at least this share of the length made of its gaps across the three pairs of
/// faces: Gershgorin's bound on the Gram matrix of their normals. It is 1 without tilt.
double tilt_allowance(const Box& frame) {
  const std::array<Vec3d, 3> inverse = {
      frame.to_fractions({1, 0, 0}), frame.to_fractions({0, 1, 0}), frame.to_fractions({0, 0, 1})};
  const auto normal = [&](int axis) {
    return frame.width(axis) * Vec3d{inverse[0][axis], inverse[1][axis], inverse[2][axis]};
  };
  double largest = 1;
  for (int row = 0; row < frame.dimensions; ++row) {
    double sum = 0;
    for (int column = 0; column < frame.dimensions; ++column) {
      sum += std::abs(dot(normal(row), normal(column)));
    }
    largest = std::max(largest, sum);
  }
  return 1 / std::sqrt(largest);
}

/// Pads a reach by more than the rounding of a centre, of itself and of a gap can lose.
template <class Real>
Real padded(Real reach) {
  return reach * (1 + 8 * std::numeric_limits<Real>::epsilon()) + 2;
}

template <class Real>
Bounds<Real> enclose(const Columns<Fixed<Real>>& coordinates, IndexRange cluster) {
  Bounds<Real> bounds{};
  for (int axis = 0; axis < 3; ++axis) {
    const Fixed<Real>* along = coordinates[axis].data();
    Fixed<Real> low = 0, high = 0;
    for (std::size_t index = cluster.begin + 1; index < cluster.end; ++index) {
      const Fixed<Real> offset = wrapping_subtract(along[index], along[cluster.begin]);
      low = std::min(low, offset);
      high = std::max(high, offset);
    }
    bounds.centre[axis] = wrapping_add(along[cluster.begin], (low + high) >> 1);
    bounds.reach[axis] = padded(static_cast<Real>((high >> 1) - (low >> 1)));
  }
  return bounds;
}

template <class Real>
Bounds<Real> enclose(const Siblings<Real>& siblings) {
  const auto present = std::ranges::max_element(siblings.reaches.x) - siblings.reaches.x.begin();
  Bounds<Real> bounds = siblings.get(present);
  if (bounds.reach.x < 0) return bounds;
  for (int axis = 0; axis < 3; ++axis) {
    Real low = 0, high = 0;
    for (std::size_t child = 0; child < fan_out; ++child) {
      const auto offset =
          static_cast<Real>(wrapping_subtract(siblings.centres[axis][child], bounds.centre[axis]));
      low = std::min(low, offset - siblings.reaches[axis][child]);
      high = std::max(high, offset + siblings.reaches[axis][child]);
    }
    bounds.reach[axis] = padded((high - low) / 2);
    // A box that spans the frame may have any centre.
    if (bounds.reach[axis] < power_of_two(fixed_bits<Real> - 1)) {
      bounds.centre[axis] =
          wrapping_add(bounds.centre[axis], static_cast<Fixed<Real>>((low + high) / 2));
    }
  }
  return bounds;
}

}  // namespace

template <class Real>
Siblings<Real> Siblings<Real>::absent() {
  Siblings siblings{};
  for (int axis = 0; axis < 3; ++axis) {
    siblings.reaches[axis].fill(-std::numeric_limits<Real>::infinity());
  }
  return siblings;
}

template <class Real>
BoxTree<Real>::BoxTree(IndexRange particles, std::size_t cluster_size)
    : particles_(particles), cluster_size_(cluster_size) {
  for (std::size_t nodes = particles.end / cluster_size; nodes > 1 || levels_.size() < 2;) {
    nodes = round_up(nodes, fan_out) / fan_out;
    levels_.emplace_back(nodes, Siblings<Real>::absent());
  }
}

template <class Real>
void BoxTree<Real>::fit(Team& team, const Box& frame, const Columns<Fixed<Real>>& coordinates,
                        const Column<Real>& overhangs) {
  Vec3<Real> gap_scale{}, per_length{};
  const double allowance = tilt_allowance(frame) * power_of_two(-fixed_bits<Real>);
  for (int axis = 0; axis < frame.dimensions; ++axis) {
    gap_scale[axis] = static_cast<Real>(allowance * frame.width(axis));
    per_length[axis] = 1 / gap_scale[axis];
  }
  team.for_each(levels_[0].size(), [&](std::size_t group) {
    for (std::size_t child = 0; child < fan_out; ++child) {
      const std::size_t start = (group * fan_out + child) * cluster_size_;
      const IndexRange cluster{std::max(start, particles_.begin),
                               std::min(start + cluster_size_, particles_.end)};
      if (cluster.begin >= cluster.end) continue;
      Bounds<Real> bounds = enclose<Real>(coordinates, cluster);
      if (!overhangs.empty()) {
        const Real overhang =
            std::ranges::max(std::span(overhangs).subspan(cluster.begin, cluster.size()));
        for (int axis = 0; axis < 3; ++axis) bounds.reach[axis] += overhang * per_length[axis];
      }
      levels_[0][group].set(child, bounds);
    }
    fit_parent(0, group);
  });
  team.once([&] {
    gap_scale_ = gap_scale;
    for (std::size_t level = 1; level < top_level(); ++level) {
      for (std::size_t parent = 0; parent < levels_[level].size(); ++parent) {
        fit_parent(level, parent);
      }
    }
  });
}

template <class Real>
void BoxTree<Real>::fit_parent(std::size_t level, std::size_t parent) {
  levels_[level + 1][parent / fan_out].set(parent % fan_out, enclose(levels_[level][parent]));
}

template <class Real>
std::size_t BoxTree<Real>::memory() const {
  std::size_t bytes = 0;
  for (const auto& level : levels_) bytes += bytes_held(level);
  return bytes;
}

template struct Siblings<float>;
template struct Siblings<double>;
template class BoxTree<float>;
template class BoxTree<double>;

}  // namespace warpstep::md::cpu
