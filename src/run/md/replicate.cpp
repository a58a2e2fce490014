#include "run/md/replicate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/geometry.hpp"

namespace warpstep::run {
namespace {

template <class T>
std::vector<T> repeated(const std::vector<T>& values, std::size_t times) {
  std::vector<T> all;
  all.reserve(values.size() * times);
  for (std::size_t time = 0; time < times; ++time) {
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

/// The copies as a periodic grid.
struct Grid {
  Vec3<std::size_t> sides;

  [[nodiscard]] std::size_t size() const { return sides.x * sides.y * sides.z; }

  [[nodiscard]] Vec3d place_of(std::size_t copy) const {
    return vec_cast<double>(
        Vec3<std::size_t>{copy % sides.x, copy / sides.x % sides.y, copy / sides.x / sides.y});
  }

  [[nodiscard]] std::size_t copy_at(Vec3d place) const {
    std::size_t copy = 0;
    for (int axis = 2; axis >= 0; --axis) {
      const auto side = static_cast<double>(sides[axis]);
      const double folded = place[axis] - side * std::floor(place[axis] / side);
      copy = copy * sides[axis] + static_cast<std::size_t>(folded);
    }
    return copy;
  }
};

/// Each member is taken from the copy in which it is nearest to the member before it.
template <std::size_t Size>
Links<Size> replicate_links(const Links<Size>& links, const Box& box,
                            const std::vector<Vec3d>& whole, const Grid& grid) {
  Links<Size> all = {links.type_names, repeated(links.types, grid.size())};
  all.members.reserve(all.types.size());
  for (std::size_t copy = 0; copy < grid.size(); ++copy) {
    for (const auto& members : links.members) {
      auto& copied = all.members.emplace_back();
      Vec3d place = grid.place_of(copy);
      for (std::size_t each = 0; each < Size; ++each) {
        const std::uint32_t before = members[each == 0 ? 0 : each - 1];
        place = place - analysis::boxes_away(box, whole[members[each]] - whole[before]);
        copied[each] =
            static_cast<std::uint32_t>(grid.copy_at(place) * whole.size() + members[each]);
      }
    }
  }
  return all;
}

/// Each copy's labels follow those of the one before, without gaps. One below `least` marks
/// particles that belong to nothing, and stays. Copies of a label that a bond joins are merged.
std::vector<std::int32_t> replicate_labels(const std::vector<std::int32_t>& labels,
                                           std::int32_t least, std::size_t copies,
                                           const Links<2>& bonds) {
  std::vector<std::int32_t> distinct = labels;
  std::erase_if(distinct, [least](std::int32_t label) { return label < least; });
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());

  std::vector<std::size_t> merged(distinct.size() * copies);
  std::iota(merged.begin(), merged.end(), 0);
  const auto group_of = [&](std::size_t id) {
    const auto rank = std::ranges::lower_bound(distinct, labels[id % labels.size()]);
    std::size_t group =
        id / labels.size() * distinct.size() + static_cast<std::size_t>(rank - distinct.begin());
    while (merged[group] != group) group = merged[group] = merged[merged[group]];
    return group;
  };

  std::vector<std::int32_t> all = repeated(labels, copies);
  if (distinct.empty()) return all;
  for (const auto& [first, second] : bonds.members) {
    if (all[first] != all[second] || all[first] < least) continue;
    const auto [kept, gone] = std::minmax({group_of(first), group_of(second)});
    merged[gone] = kept;
  }
  for (std::size_t id = 0; id < all.size(); ++id) {
    if (all[id] >= least) all[id] = least + static_cast<std::int32_t>(group_of(id));
  }
  return all;
}

}  // namespace

Box replicated(const Box& box, const Counts& copies) {
  Box all = box;
  for (int axis = 0; axis < 3; ++axis)
    all = all.with_edge_scaled(axis, static_cast<double>(copies[axis]));
  return all;
}

Configuration replicated(const Configuration& start, const Counts& copies) {
  const Box& box = *start.box;
  const Grid grid = {vec_cast<std::size_t>(Vec3<std::int64_t>{copies[0], copies[1], copies[2]})};
  const std::vector<Vec3d> whole = analysis::whole_positions(start);
  const Topology& links = start.topology;
  Configuration all = {.step = start.step,
                       .box = replicated(box, copies),
                       .type_names = start.type_names,
                       .types = repeated(start.types, grid.size()),
                       .positions = {},
                       .images = {},
                       .velocities = repeated(start.velocities, grid.size()),
                       .masses = repeated(start.masses, grid.size()),
                       .diameters = repeated(start.diameters, grid.size()),
                       .topology = {replicate_links(links.bonds, box, whole, grid),
                                    replicate_links(links.angles, box, whole, grid),
                                    replicate_links(links.dihedrals, box, whole, grid)}};
  all.molecules = replicate_labels(start.molecules, analysis::first_molecule(start), grid.size(),
                                   all.topology.bonds);
  all.bodies = replicate_labels(start.bodies, 0, grid.size(), all.topology.bonds);

  all.positions.reserve(all.types.size());
  all.images.reserve(all.types.size());
  const Vec3d middle = 0.5 * grid.place_of(grid.size() - 1);
  for (std::size_t copy = 0; copy < grid.size(); ++copy) {
    const Vec3d shift = box.to_position(grid.place_of(copy) - middle);
    for (const Vec3d& position : whole) {
      all.positions.push_back(analysis::wrapped(*all.box, position + shift));
      all.images.push_back(
          vec_cast<std::int32_t>(analysis::boxes_away(*all.box, position + shift)));
    }
  }
  return all;
}

}  // namespace warpstep::run
