#include "md/cpu/particles.hpp"

#include "cpu/team.hpp"
#include "md/engine.hpp"

namespace warpstep::md::cpu {
namespace {

template <class T, class Scratch>
void permute(Team& team, Column<T>& column, const Column<std::uint32_t>& order,
             Column<Scratch>& scratch) {
  team.for_each(order.size(), [&](std::size_t index) {
    scratch[index] = static_cast<Scratch>(column[order[index]]);
  });
  team.for_each(order.size(),
                [&](std::size_t index) { column[index] = static_cast<T>(scratch[index]); });
}

}  // namespace

template <class Real>
Particles<Real>::Particles(const State& state)
    : size(round_up(state.size(), max_lanes)),
      first(size - state.size()),
      images(make_columns<std::int32_t>(size)),
      forces(make_columns<Fixed<Real>>(size)),
      masses(size, 1),
      types(size),
      ids(size, no_particle) {
  motions.fill({make_columns<Fixed<Real>>(size), make_columns<Real>(size)});
  Motion<Real>& now = motion(state.step);
  for (std::uint32_t id = 0; id < state.size(); ++id) {
    const std::size_t index = first + id;
    for (int axis = 0; axis < 3; ++axis) {
      now.coordinates[axis][index] = narrow_coordinate<Real>(state.coordinates[id][axis]);
      now.velocities[axis][index] = static_cast<Real>(state.velocities[id][axis]);
      images[axis][index] = state.images[id][axis];
    }
    masses[index] = static_cast<Real>(state.masses[id]);
    types[index] = static_cast<Fixed<Real>>(state.types[id]);
    ids[index] = id;
  }
  anchors = now.coordinates;
}

template <class Real>
void Particles<Real>::drop_anchors(std::int64_t step, Range range) {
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
  for (int axis = 0; axis < 3; ++axis) {
    permute(team, now.coordinates[axis], order, spare.coordinates.x);
    permute(team, anchors[axis], order, spare.coordinates.x);
    permute(team, images[axis], order, spare.coordinates.x);
    permute(team, now.velocities[axis], order, spare.velocities.x);
  }
  permute(team, masses, order, spare.velocities.x);
  permute(team, types, order, spare.coordinates.x);
  permute(team, ids, order, spare.coordinates.x);
}

template <class Real>
void Particles<Real>::read(std::int64_t step, State& state) const {
  const Motion<Real>& now = motion(step);
  for (std::size_t index = first; index < size; ++index) {
    const std::uint32_t id = ids[index];
    for (int axis = 0; axis < 3; ++axis) {
      const Fixed<Real> coordinate = now.coordinates[axis][index];
      state.coordinates[id][axis] = widen_coordinate(coordinate);
      state.images[id][axis] =
          wrapping_add(images[axis][index], faces_crossed(anchors[axis][index], coordinate));
      state.velocities[id][axis] = now.velocities[axis][index];
    }
  }
}

template <class Real>
std::size_t Particles<Real>::memory() const {
  const Motion<Real>& one = motions[0];
  return 6 * bytes_held(one.coordinates.x, one.velocities.x) +
         3 * bytes_held(anchors.x, images.x, forces.x) + bytes_held(masses, types, ids);
}

template struct Particles<float>;
template struct Particles<double>;

}  // namespace warpstep::md::cpu
