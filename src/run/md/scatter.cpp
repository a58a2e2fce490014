#include "run/md/scatter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/geometry.hpp"
#include "run/md/draws.hpp"
#include "warpstep/error.hpp"

namespace warpstep::run {
namespace {

constexpr std::uint64_t most_attempts = 1'000'000;

/// Points in cells that are at least `distance` across, with at most a few cells for each point.
class Occupancy {
 public:
  Occupancy(const Box& box, double distance, std::size_t capacity)
      : box_(box), distance_(distance) {
    for (int axis = 0; axis < box.dimensions; ++axis) {
      cells_[axis] = static_cast<std::int64_t>(std::clamp(box.width(axis) / distance, 1.0, 0x1p20));
    }
    const auto count = [&] { return static_cast<std::size_t>(cells_[0] * cells_[1] * cells_[2]); };
    while (count() > 4 * capacity) *std::ranges::max_element(cells_) /= 2;
    latest_.resize(count(), none);
    points_.reserve(capacity);
  }

  /// False, and nothing is added, if another point is too near.
  bool try_add(Vec3d position) {
    const Vec3d fractions = box_.to_fractions(position);
    Cell home{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto index = static_cast<std::int64_t>((fractions[axis] + 0.5) * cells_[axis]);
      home[axis] = std::min(index, cells_[axis] - 1);
    }
    // The nearest cells come first, since most attempts fail.
    for (const int z : {0, -1, 1}) {
      if (z != 0 && box_.dimensions == 2) break;
      for (const int y : {0, -1, 1}) {
        for (const int x : {0, -1, 1}) {
          if (crowds({home[0] + x, home[1] + y, home[2] + z}, position)) return false;
        }
      }
    }
    const auto id = static_cast<std::int32_t>(points_.size());
    points_.push_back({position, std::exchange(latest_[index_of(home)], id)});
    return true;
  }

 private:
  using Cell = std::array<std::int64_t, 3>;
  static constexpr std::int32_t none = -1;

  struct Point {
    Vec3d position;
    std::int32_t earlier;  ///< In the same cell.
  };

  [[nodiscard]] std::size_t index_of(const Cell& cell) const {
    return static_cast<std::size_t>((cell[2] * cells_[1] + cell[1]) * cells_[0] + cell[0]);
  }

  /// The cell may lie just beyond a face.
  [[nodiscard]] bool crowds(Cell cell, Vec3d position) const {
    for (int axis = 0; axis < 3; ++axis) {
      const int beyond = cell[axis] < 0 ? -1 : cell[axis] == cells_[axis] ? 1 : 0;
      if (beyond == 0) continue;
      if (!box_.periodic[axis]) return false;
      cell[axis] -= beyond * cells_[axis];
      position = position - beyond * box_.edge(axis);
    }
    for (std::int32_t id = latest_[index_of(cell)]; id != none; id = points_[id].earlier) {
      const Vec3d apart = points_[id].position - position;
      if (dot(apart, apart) < distance_ * distance_) return true;
    }
    return false;
  }

  Box box_;
  double distance_;
  Cell cells_ = {1, 1, 1};
  std::vector<std::int32_t> latest_;  ///< In each cell.
  std::vector<Point> points_;
};

}  // namespace

std::vector<Vec3d> Scatter::positions(const Box& box, std::uint64_t seed) const {
  const RandomStream stream(seed, Purpose::start_positions);
  std::vector<Vec3d> result(static_cast<std::size_t>(particles));
  std::optional<Occupancy> taken;
  if (min_distance > 0 && particles > 1) taken.emplace(box, min_distance, result.size());
  for (std::uint32_t id = 0; id < result.size(); ++id) {
    for (std::uint64_t attempt = 0;; ++attempt) {
      result[id] = draw_position(box, stream, id, attempt);
      if (!taken || taken->try_add(result[id])) break;
      if (attempt < most_attempts) continue;
      throw InputError(fmt::format(
          "system.min_distance = {:g} leaves no room for particle {} of {}. Lower it, or try "
          "another seed.",
          min_distance, id, particles));
    }
  }
  return result;
}

void read_min_distance(const Field& table, const Box& box, Scatter& scatter) {
  const Field field = table.get("min_distance", 0.0);
  scatter.min_distance = field.non_negative();
  // Random addition jams at 0.384 for spheres and 0.547 for disks, and slows down long before.
  const double fillable = (box.dimensions == 3 ? 0.33 : 0.5) * box.volume();
  const double unit_balls =
      static_cast<double>(scatter.particles) * analysis::ball_volume(0.5, box.dimensions);
  const double most = std::pow(fillable / unit_balls, 1.0 / box.dimensions);
  if (scatter.min_distance <= most) return;
  field.refuse(fmt::format(
      "is more than random places allow at this density. Use less than {:.4g}, and push the "
      "particles apart in a first stage; or start from a lattice.",
      most));
}

}  // namespace warpstep::run
