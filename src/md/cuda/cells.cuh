#pragma once

#include <cstdint>
#include <type_traits>

#include "md/cuda/threads.cuh"

/// A counting sort of the particles by cell. Order within a cell is whatever the atomics give,
/// which is harmless because no result depends on order. Grid barriers stand between the phases.
namespace warpstep::md::cuda {

template <class Integer>
__device__ Vec3<std::uint32_t> cell_of(const CellGrid& grid, const Vec3<Integer>& at) {
  using Unsigned = std::make_unsigned_t<Integer>;
  const auto along = [&](int axis) {
    const Unsigned folded =
        static_cast<Unsigned>(at[axis]) * static_cast<Unsigned>(grid.folds[axis]);
    return __umulhi(static_cast<std::uint32_t>(folded >> (8 * sizeof(Integer) - 32)),
                    grid.cells[axis]);
  };
  return {along(0), along(1), along(2)};
}

template <class Real>
__device__ void count_cells(const Job<Real>& job, const Clock<Real>& clock) {
  const CellGrid& grid = job.grid;
  for_each_index(job.particles.owned, [&](std::uint32_t particle) {
    const Point<Real> point = job.particles.points[clock.side][particle];
    const auto [x, y, z] = cell_of(grid, point.at);
    const std::uint32_t cell = (z * grid.cells.y + y) * grid.cells.x + x;
    grid.places[particle] = {cell, atomicAdd(&grid.counts[cell], 1)};
  });
}

/// The scan gives one chunk of cells to each of the first warps of every block.
struct ScanChunk {
  std::uint32_t index, begin, end;

  __device__ explicit ScanChunk(const CellGrid& grid)
      : index(warp_in_block() * gridDim.x + blockIdx.x) {
    const std::uint32_t chunks = min(gridDim.x * warps_in_block(), +CellGrid::max_scan_chunks);
    const std::uint32_t length = (grid.size() / (chunks * warp_size) + 1) * warp_size;
    begin = index < chunks ? min(index * length, grid.size()) : grid.size();
    end = min(begin + length, grid.size());
  }
};

__device__ inline std::uint32_t warp_total(const std::uint32_t* values, std::uint32_t begin,
                                           std::uint32_t end) {
  std::uint32_t total = 0;
  for (std::uint32_t index = begin + warp_lane(); index < end; index += warp_size) {
    total += values[index];
  }
  return lane_sum(total);
}

__device__ inline void total_chunks(const CellGrid& grid) {
  const ScanChunk chunk(grid);
  if (chunk.begin == chunk.end) return;
  const std::uint32_t total = warp_total(grid.counts, chunk.begin, chunk.end);
  if (warp_lane() == 0) grid.chunk_totals[chunk.index] = total;
}

/// Turns counts into starts, and clears the counts. `starts[0]` is zero for good.
__device__ inline void scan_chunks(const CellGrid& grid) {
  const ScanChunk chunk(grid);
  if (chunk.begin == chunk.end) return;
  std::uint32_t before = warp_total(grid.chunk_totals, 0, chunk.index);
  for (std::uint32_t first = chunk.begin; first < chunk.end; first += warp_size) {
    const std::uint32_t cell = first + warp_lane();
    const std::uint32_t end = before + lane_prefix(cell < chunk.end ? grid.counts[cell] : 0);
    if (cell < chunk.end) {
      grid.starts[cell + 1] = end;
      grid.counts[cell] = 0;
    }
    before = __shfl_sync(whole_warp, end, warp_size - 1);
  }
}

/// Writes the other sides.
template <class Real>
__device__ void move_into_cells(const Job<Real>& job, const Clock<Real>& clock) {
  const Particles<Real>& particles = job.particles;
  const int side = clock.side, identity_side = clock.identity_side;
  for_each_index(particles.owned, [&](std::uint32_t from) {
    const CellPlace place = job.grid.places[from];
    const Point<Real> point = particles.points[side][from];
    const std::uint32_t to = job.grid.starts[place.cell] + place.rank;
    particles.anchors[to] = point;
    particles.for_each_field(side, identity_side,
                             [=](const auto* present, auto* spare) { spare[to] = present[from]; });
  });
}

}  // namespace warpstep::md::cuda
