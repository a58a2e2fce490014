#include "md/cpu/particles.hpp"

#include <bit>
#include <functional>
#include <numeric>

#include "cpu/team.hpp"

namespace warpstep::md::cpu {
namespace {

template <class T, class Scratch>
void permute(Team& team, Column<T>& column, const Column<std::uint32_t>& order,
             Column<Scratch>& scratch) {
  if (column.empty()) return;
  team.for_each(order.size(), [&](std::size_t index) {
    scratch[index] = static_cast<Scratch>(column[order[index]]);
  });
  team.for_each(order.size(),
                [&](std::size_t index) { column[index] = static_cast<T>(scratch[index]); });
}

std::vector<std::uint32_t> ids_below(std::size_t count) {
  std::vector<std::uint32_t> ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

IndexRange padded_from(std::size_t start, std::size_t count) {
  const std::size_t end = start + round_up(count, max_lanes);
  return {end - count, end};
}

}  // namespace

template <class Real>
Particles<Real>::Particles(const State& state, const Wiring<Real>& wiring)
    : Particles(ids_below(state.size()), {}, !state.diameters.empty(), wiring) {
  std::ranges::copy(state.masses, masses.begin() + first);
  std::ranges::copy(state.types, types.begin() + first);
  set(state);
}

template <class Real>
Particles<Real>::Particles(std::span<const std::uint32_t> own_ids,
                           std::span<const std::uint32_t> ghost_ids, bool with_diameters,
                           const Wiring<Real>& wiring)
    : size(round_up(own_ids.size(), max_lanes)),
      first(size - own_ids.size()),
      ghosts(padded_from(size, ghost_ids.size())),
      anchors(make_columns<Fixed<Real>>(ghosts.end)),
      images(make_columns<std::int32_t>(ghosts.end)),
      forces(make_columns<Fixed<Real>>(ghosts.end)),
      masses(ghosts.end, 1),
      types(ghosts.end),
      ids(ghosts.end, -1),
      diameters(with_diameters ? ghosts.end : 0, 1),
      chain_bonds_(wiring.links.further_bonds.any() ? nullptr : wiring.links.first_bonds) {
  for (Motion<Real>& each : motions) {
    each = {make_columns<Fixed<Real>>(ghosts.end), make_columns<Real>(ghosts.end)};
  }
  std::ranges::copy(own_ids, ids.begin() + first);
  std::ranges::copy(ghost_ids, ids.begin() + ghosts.begin);
  const auto fill = [this](auto& column, const auto* by_id, auto part) {
    if (by_id == nullptr) return;
    column.resize(ghosts.end);
    for_each([&](std::size_t index) { column[index] = std::invoke(part, by_id[id(index)]); });
  };
  fill(names, wiring.names, std::identity{});
  fill(labels[0], wiring.exclusions.bodies, std::identity{});
  fill(labels[1], wiring.exclusions.molecules, std::identity{});
  fill(grips, wiring.roles, &Role<Real>::grip);
  fill(spreads, wiring.roles, &Role<Real>::spread);
  fill(manners, wiring.roles, [](const Role<Real>& role) {
    return std::bit_cast<std::int32_t>(
        Manner{role.mobile, role.bathed, role.bath, role.thermostat});
  });
  if (wiring.names != nullptr || wiring.roles != nullptr || wiring.exclusions.rows.any()) {
    index_of_id.resize(count());
    for_each(
        [this](std::size_t index) { index_of_id[id(index)] = static_cast<std::uint32_t>(index); });
  }
  if (chain_bonds_ != nullptr) {
    partners.fill(Column<Fixed<Real>>(size));
    bond_types.fill(Column<Fixed<Real>>(size, -1));
    for (std::size_t index = first; index < size; ++index) find_partners(index);
  }
}

template <class Real>
void Particles<Real>::find_partners(std::size_t index) {
  const std::array ends = {chain_bonds_[id(index)].first, chain_bonds_[id(index)].second};
  for (std::size_t side = 0; side < ends.size(); ++side) {
    const bool bonded = ends[side].other != BondEnd::nobody;
    partners[side][index] =
        static_cast<Fixed<Real>>(bonded ? index_of_id[ends[side].other] : index);
    bond_types[side][index] = bonded ? static_cast<Fixed<Real>>(ends[side].type) : -1;
  }
}

template <class Real>
void Particles<Real>::set(const State& state) {
  Motion<Real>& now = motion(state.step);
  for (std::size_t index = first; index < size; ++index) {
    const std::uint32_t own = id(index);
    for (int axis = 0; axis < 3; ++axis) {
      now.coordinates[axis][index] = narrow_coordinate<Real>(state.coordinates[own][axis]);
    }
    set_element(now.velocities, index, vec_cast<Real>(state.velocities[own]));
    set_element(images, index, state.images[own]);
    if (!diameters.empty()) diameters[index] = static_cast<Real>(state.diameters[own]);
  }
  anchors = now.coordinates;
}

template <class Real>
void Particles<Real>::drop_anchors(std::int64_t step, IndexRange range) {
  for (int axis = 0; axis < 3; ++axis) {
    const Fixed<Real>* now = motion(step).coordinates[axis].data();
    Fixed<Real>* anchor = anchors[axis].data();
    std::int32_t* image = images[axis].data();
    for (std::size_t index = range.begin; index < range.end; ++index) {
      image[index] = wrapping_add(image[index], faces_crossed(anchor[index], now[index]));
      anchor[index] = now[index];
    }
  }
}

template <class Real>
void Particles<Real>::reorder(Team& team, std::int64_t step, const Column<std::uint32_t>& order) {
  Motion<Real>& now = motion(step);
  Motion<Real>& spare = motion(step + 1);
  // Velocities pass through the spare column last, which leaves its padding at rest.
  for (Column<Real>* column : {&masses, &diameters, &grips, &spreads, &overhangs}) {
    permute(team, *column, order, spare.velocities.x);
  }
  for (int axis = 0; axis < 3; ++axis) {
    permute(team, now.coordinates[axis], order, spare.coordinates.x);
    permute(team, anchors[axis], order, spare.coordinates.x);
    permute(team, images[axis], order, spare.coordinates.x);
    permute(team, now.velocities[axis], order, spare.velocities.x);
  }
  for (Column<Fixed<Real>>* column : {&types, &ids, &names, &manners, &labels[0], &labels[1]}) {
    permute(team, *column, order, spare.coordinates.x);
  }
  if (index_of_id.empty()) return;
  team.for_each(ghosts.end, [&](std::size_t index) {
    if (id(index) != no_particle) index_of_id[id(index)] = static_cast<std::uint32_t>(index);
  });
  if (chain_bonds_ == nullptr) return;
  team.for_each(size - first, [&](std::size_t number) { find_partners(first + number); });
}

template <class Real>
Vec3i Particles<Real>::image(std::int64_t step, std::size_t index) const {
  Vec3i now = element(images, index);
  for (int axis = 0; axis < 3; ++axis) {
    now[axis] = wrapping_add(
        now[axis], faces_crossed(anchors[axis][index], motion(step).coordinates[axis][index]));
  }
  return now;
}

template <class Real>
void Particles<Real>::read(std::int64_t step, std::span<Vec3<std::int64_t>> coordinates_by_id,
                           std::span<Vec3i> images_by_id) const {
  for (std::size_t index = first; index < size; ++index) {
    const auto [x, y, z] = element(motion(step).coordinates, index);
    coordinates_by_id[id(index)] = {widen_coordinate(x), widen_coordinate(y), widen_coordinate(z)};
    images_by_id[id(index)] = image(step, index);
  }
}

template <class Real>
std::size_t Particles<Real>::memory() const {
  const Motion<Real>& one = motions[0];
  return 6 * bytes_held(one.coordinates.x, one.velocities.x) +
         3 * bytes_held(anchors.x, images.x, forces.x) + 4 * bytes_held(partners[0]) +
         bytes_held(masses, types, ids, names, diameters, grips, spreads, manners, overhangs,
                    labels[0], labels[1], index_of_id);
}

template struct Particles<float>;
template struct Particles<double>;

}  // namespace warpstep::md::cpu
