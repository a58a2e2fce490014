#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <vector>

#include "core/fixed_point.hpp"
#include "core/vec3.hpp"
#include "cpu/team.hpp"
#include "md/state.hpp"
#include "md/wiring.hpp"

namespace warpstep::md::cpu {

/// The most lanes that a vector has. Columns, and each thread's share of them, are multiples of it.
inline constexpr std::size_t max_lanes = 16;

constexpr std::size_t round_up(std::size_t count, std::size_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

/// Highway aligns its blocks for any vector, and staggers them over the sets of the cache.
template <class T>
struct VectorAllocator {
  using value_type = T;

  VectorAllocator() = default;
  template <class Other>
  explicit VectorAllocator(const VectorAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* block = hwy::AllocateAlignedBytes(count * sizeof(T), nullptr, nullptr);
    if (block == nullptr) throw std::bad_alloc();
    return static_cast<T*>(block);
  }
  void deallocate(T* block, std::size_t /*count*/) {
    hwy::FreeAlignedBytes(block, nullptr, nullptr);
  }
  bool operator==(const VectorAllocator&) const = default;
};

template <class T>
using Column = std::vector<T, VectorAllocator<T>>;

template <class T>
using Columns = Vec3<Column<T>>;

template <class T>
Columns<T> make_columns(std::size_t size) {
  return {Column<T>(size), Column<T>(size), Column<T>(size)};
}

template <class T>
Vec3<T> element(const Columns<T>& columns, std::size_t index) {
  return {columns.x[index], columns.y[index], columns.z[index]};
}

template <class T>
void set_element(Columns<T>& columns, std::size_t index, const Vec3<T>& value) {
  for (int axis = 0; axis < 3; ++axis) columns[axis][index] = value[axis];
}

template <class... Vectors>
std::size_t bytes_held(const Vectors&... vectors) {
  return (... + (vectors.capacity() * sizeof(typename Vectors::value_type)));
}

/// The indices from `begin` up to `end`.
struct IndexRange {
  std::size_t begin = 0, end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

/// The part of a `Role` that the lanes of a vector must share.
struct Manner {
  std::uint8_t mobile, bathed, bath;
  Thermostat thermostat;
};

/// What a step changes.
template <class Real>
struct Motion {
  Columns<Fixed<Real>> coordinates;
  Columns<Real> velocities;
};

/// The particles in the engine's own order, which keeps neighbours close in memory.
///
/// Indices below `first` are padding that stands still and meets nobody. It comes first because a
/// pair is listed under its smaller index, so only the first few rows of the list have to mask it.
/// On one of several ranks, the ghosts follow, after padding of their own.
template <class Real>
struct Particles {
  Particles(const State& state, const Wiring<Real>& wiring);
  /// With these ids and what the wiring says of them, and all else still to be set.
  Particles(std::span<const std::uint32_t> own_ids, std::span<const std::uint32_t> ghost_ids,
            bool with_diameters, const Wiring<Real>& wiring);

  /// Calls `visit(index)` for all but the padding.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const IndexRange range : {IndexRange{first, size}, ghosts}) {
      for (std::size_t index = range.begin; index < range.end; ++index) visit(index);
    }
  }
  [[nodiscard]] std::size_t count() const { return size - first + ghosts.size(); }

  /// Takes the coordinates, images, velocities and diameters anew, and keeps its order.
  void set(const State& state);
  [[nodiscard]] std::uint32_t id(std::size_t index) const {
    return static_cast<std::uint32_t>(ids[index]);
  }
  /// Each one's `Wiring::name_of`.
  [[nodiscard]] const Column<Fixed<Real>>& noise_ids() const { return names.empty() ? ids : names; }
  [[nodiscard]] Vec3i image(std::int64_t step, std::size_t index) const;

  /// Steps write to the two buffers in turn, so one that blows up leaves the last good state.
  Motion<Real>& motion(std::int64_t step) { return motions[step & 1]; }
  [[nodiscard]] const Motion<Real>& motion(std::int64_t step) const { return motions[step & 1]; }

  /// Moves the anchors to where the particles are, and counts the faces that they crossed.
  void drop_anchors(std::int64_t step, IndexRange range);
  /// Brings particle `order[index]` to `index`.
  void reorder(Team& team, std::int64_t step, const Column<std::uint32_t>& order);
  void read(std::int64_t step, std::span<Vec3<std::int64_t>> coordinates_by_id,
            std::span<Vec3i> images_by_id) const;
  void read(const Columns<Real>& columns, std::span<Vec3d> by_id) const {
    for (std::size_t index = first; index < size; ++index) {
      by_id[id(index)] = vec_cast<double>(element(columns, index));
    }
  }
  [[nodiscard]] std::size_t memory() const;

  std::size_t size;  ///< Padding included, and ghosts not.
  std::size_t first;
  IndexRange ghosts;  ///< Every column reaches to their end.
  std::array<Motion<Real>, 2> motions;
  Columns<Fixed<Real>> anchors;  ///< The coordinates when the list was built.
  Columns<std::int32_t> images;  ///< Of the anchors.
  Columns<Fixed<Real>> forces;   ///< The narrow part, in quanta.
  Column<Real> masses;
  Column<Fixed<Real>> types, ids;  ///< As wide as a lane.

  // Each of these is empty where a run has no use for it.
  Column<Fixed<Real>> names;
  Column<Real> diameters;
  Column<Real> grips, spreads;                ///< Of their `Role`.
  Column<Fixed<Real>> manners;                ///< Each the bits of a `Manner`.
  Column<Real> overhangs;                     ///< See `Extents`.
  std::array<Column<Fixed<Real>>, 2> labels;  ///< Of bodies and of molecules; see `ExclusionList`.
  Column<std::uint32_t> index_of_id;
  /// Where no particle has more than two bonds: the index of each partner, and the bond's type. A
  /// bond that is lacking leads to the particle itself, and has the type -1.
  std::array<Column<Fixed<Real>>, 2> partners, bond_types;

 private:
  void find_partners(std::size_t index);

  const FirstBonds* chain_bonds_;
};

}  // namespace warpstep::md::cpu
