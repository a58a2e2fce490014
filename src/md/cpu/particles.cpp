#include "md/cpu/particles.hpp"

#include <bit>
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

}  // namespace

template <class Real>
Particles<Real>::Particles(const State& state, const Wiring<Real>& wiring)
    : size(round_up(state.size(), max_lanes)),
      first(size - state.size()),
      anchors(make_columns<Fixed<Real>>(size)),
      images(make_columns<std::int32_t>(size)),
      forces(make_columns<Fixed<Real>>(size)),
      masses(size, 1),
      types(size),
      ids(size, -1),
      diameters(state.diameters.empty() ? 0 : size, 1),
      index_of_id(wiring.roles != nullptr || wiring.exclusions.rows.any() ? state.size() : 0),
      chain_bonds_(wiring.links.further_bonds.any() ? nullptr : wiring.links.first_bonds) {
  motions.fill({make_columns<Fixed<Real>>(size), make_columns<Real>(size)});
  std::iota(ids.begin() + first, ids.end(), 0);
  std::iota(index_of_id.begin(), index_of_id.end(), first);
  std::ranges::copy(state.masses, masses.begin() + first);
  std::ranges::copy(state.types, types.begin() + first);
  const std::array given = {wiring.exclusions.bodies, wiring.exclusions.molecules};
  for (std::size_t kind = 0; kind < labels.size(); ++kind) {
    if (given[kind] == nullptr) continue;
    labels[kind].resize(size);
    std::copy_n(given[kind], state.size(), labels[kind].begin() + first);
  }
  if (wiring.roles != nullptr) {
    grips = spreads = Column<Real>(size);
    manners.resize(size);
    for (std::size_t index = first; index < size; ++index) {
      const Role<Real>& role = wiring.roles[id(index)];
      grips[index] = role.grip;
      spreads[index] = role.spread;
      manners[index] =
          std::bit_cast<std::int32_t>(Manner{role.mobile, role.bathed, role.bath, role.thermostat});
    }
  }
  if (chain_bonds_ != nullptr) {
    partners.fill(Column<Fixed<Real>>(size));
    bond_types.fill(Column<Fixed<Real>>(size, -1));
    for (std::size_t index = first; index < size; ++index) find_partners(index);
  }
  set(state);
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
  for (Column<Fixed<Real>>* column : {&types, &ids, &manners, &labels[0], &labels[1]}) {
    permute(team, *column, order, spare.coordinates.x);
  }
  if (index_of_id.empty()) return;
  team.for_each(size - first, [&](std::size_t number) {
    index_of_id[id(first + number)] = static_cast<std::uint32_t>(first + number);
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
         bytes_held(masses, types, ids, diameters, grips, spreads, manners, overhangs, labels[0],
                    labels[1], index_of_id);
}

template struct Particles<float>;
template struct Particles<double>;

}  // namespace warpstep::md::cpu
