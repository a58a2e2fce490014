#include "md/cpu/spatial_order.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "cpu/team.hpp"

namespace warpstep::md::cpu {
namespace {

/// A smaller range is not worth handing to another thread.
constexpr std::size_t smallest_task = 256;

}  // namespace

template <class Real>
SpatialOrder<Real>::SpatialOrder(IndexRange particles, IndexRange ghosts, std::size_t leaf)
    : particles_(particles), ghosts_(ghosts), leaf_(leaf), points_(ghosts.end), order_(ghosts.end) {
  std::iota(order_.begin(), order_.end(), 0);
}

template <class Real>
const Column<std::uint32_t>& SpatialOrder<Real>::sort(Team& team, const Box& frame,
                                                      const Columns<Fixed<Real>>& coordinates) {
  team.for_each(points_.size(), [&](std::size_t index) {
    points_[index] = {{coordinates.x[index], coordinates.y[index], coordinates.z[index]},
                      static_cast<std::uint32_t>(index)};
  });
#pragma omp single
  {
    for (int axis = 0; axis < frame.dimensions; ++axis) widths_[axis] = frame.width(axis);
    if (particles_.size() > 0) split(particles_);
    if (ghosts_.size() > 0) split(ghosts_);
  }
  return order_;
}

template <class Real>
int SpatialOrder<Real>::longest_axis(IndexRange range) const {
  auto low = points_[range.begin].coordinates;
  auto high = low;
  for (std::size_t index = range.begin + 1; index < range.end; ++index) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], points_[index].coordinates[axis]);
      high[axis] = std::max(high[axis], points_[index].coordinates[axis]);
    }
  }
  std::array<double, 3> lengths{};
  for (int axis = 0; axis < 3; ++axis) {
    lengths[axis] =
        (static_cast<double>(high[axis]) - static_cast<double>(low[axis])) * widths_[axis];
  }
  return static_cast<int>(std::ranges::max_element(lengths) - lengths.begin());
}

template <class Real>
void SpatialOrder<Real>::split(IndexRange range) {
  const std::size_t last = range.end - 1;
  const std::size_t alignment = std::bit_floor(range.begin ^ last);
  if (alignment < leaf_) {
    for (std::size_t index = range.begin; index < range.end; ++index) {
      order_[index] = points_[index].index;
    }
    return;
  }
  const std::size_t cut = last & ~(alignment - 1);
  const int axis = longest_axis(range);
  Point* points = points_.data();
  std::nth_element(
      points + range.begin, points + cut, points + range.end,
      [axis](const Point& a, const Point& b) { return a.coordinates[axis] < b.coordinates[axis]; });
  if (cut - range.begin >= smallest_task) {
#pragma omp task
    split({range.begin, cut});
  } else {
    split({range.begin, cut});
  }
  split({cut, range.end});
}

template class SpatialOrder<float>;
template class SpatialOrder<double>;

}  // namespace warpstep::md::cpu
