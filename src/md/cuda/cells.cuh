#pragma once

#include <cstdint>
#include <type_traits>

#include "md/cuda/threads.cuh"

/// A counting sort of the particles by tier and cell. Order within a cell is whatever the atomics
/// give, which is harmless because no result depends on order. Grid barriers stand between the
/// phases.
namespace warpstep::md::cuda {

/// Spares each access the test of which memory a pointer that was itself in memory points to.
template <class T>
__device__ T* in_global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// The first 32 bits of a coordinate in a frame that is wrapped `folds` times.
template <class Integer>
__device__ std::uint32_t folded(Integer coordinate, std::uint64_t folds) {
  using Unsigned = std::make_unsigned_t<Integer>;
  return static_cast<Unsigned>(coordinate) * static_cast<Unsigned>(folds) >>
         (8 * sizeof(Integer) - 32);
}

/// The bytes of a mark are x, this, y and z. It takes the borrow from x when marks are subtracted.
inline constexpr std::uint32_t mark_guard = 0x100;

template <class Integer>
__device__ std::uint32_t mark_of(const CellGrid& grid, const Vec3<Integer>& at) {
  const auto byte = [&](int axis) { return folded(at[axis], grid.mark_folds[axis]) >> 24; };
  return byte(0) | mark_guard | byte(1) << 16 | byte(2) << 24;
}

__device__ inline const CellGrid& grid_at(const NeighborList& list, std::uint32_t particle) {
  int tier = list.tier_count - 1;
  while (particle < list.tiers[tier].begin) --tier;
  return list.tiers[tier].grid;
}

template <class Integer>
__device__ std::uint32_t cell_of(const CellGrid& grid, const Vec3<Integer>& at) {
  const auto along = [&](int axis) {
    return __umulhi(folded(at[axis], grid.folds[axis]), grid.cells[axis]);
  };
  return grid.first_cell + (along(2) * grid.cells.y + along(1)) * grid.cells.x + along(0);
}

__device__ inline void count_in_cell(const CellTable& table, std::uint32_t particle,
                                     std::uint32_t cell) {
  const std::uint32_t rank = atomicAdd(&table.counts[cell], 1);
  // The particles were sorted a few steps ago, so most of a warp share a chunk.
  const std::uint32_t chunk = cell >> table.chunk_bits;
  const std::uint32_t peers = __match_any_sync(__activemask(), chunk);
  if (warp_lane() + 1 == __ffs(peers)) atomicAdd(&table.chunk_counts[chunk], __popc(peers));
  table.places[particle] = {cell, rank};
}

/// Turns counts into starts, a chunk to a warp, and clears them. `starts[0]` is zero for good.
__device__ inline void scan_cells(const CellTable table) {
  for (std::uint32_t chunk = warp_in_block() * gridDim.x + blockIdx.x;
       chunk <= table.cells >> table.chunk_bits; chunk += gridDim.x * warps_in_block()) {
    const std::uint32_t begin = chunk << table.chunk_bits;
    const std::uint32_t end = min(begin + (1U << table.chunk_bits), table.cells);
    const auto count_of = [&](std::uint32_t cell) { return cell < end ? table.counts[cell] : 0; };
    std::uint32_t next = count_of(begin + warp_lane());
    std::uint32_t before = 0;
#pragma unroll
    for (std::uint32_t row = 0; row < CellTable::max_chunks; row += warp_size) {
      if (row + warp_lane() < chunk) before += in_global(table.chunk_counts)[row + warp_lane()];
    }
    before = lane_sum(before);
#pragma unroll 1
    for (std::uint32_t first = begin; first < end; first += warp_size) {
      const std::uint32_t cell = first + warp_lane(), count = next;
      next = count_of(cell + warp_size);
      const std::uint32_t through = before + lane_prefix(count);
      if (cell < end) {
        table.starts[cell + 1] = through;
        table.counts[cell] = 0;
      }
      before = __shfl_sync(whole_warp, through, warp_size - 1);
    }
  }
}

/// Writes the other sides, and clears the chunks' counts.
template <class Real>
__device__ void move_into_cells(const NeighborList& list, const Particles<Real>& particles,
                                int side, int identity_side) {
  const CellTable& table = list.table;
  for_each_index(particles.count, [&](std::uint32_t from) {
    // No load can be moved ahead of a store, so each field would wait for its own.
    particles.for_each_field(side, identity_side, [=](const auto* present, auto* /*spare*/) {
      prefetch(present + from);
    });
    const CellPlace place = table.places[from];
    const Point<Real> point = particles.points[side][from];
    const std::uint32_t id = particles.identities[identity_side][from].id;
    const std::uint32_t to = table.starts[place.cell] + place.rank;
    particles.for_each_field(side, identity_side,
                             [=](const auto* present, auto* spare) { spare[to] = present[from]; });
    particles.anchors[to] = point;
    table.marks[to] = mark_of(grid_at(list, to), point.at);
    if (particles.places != nullptr) particles.places[id] = to;
  });
  for_each_index(CellTable::max_chunks,
                 [&](std::uint32_t chunk) { table.chunk_counts[chunk] = 0; });
}

}  // namespace warpstep::md::cuda
