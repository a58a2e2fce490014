#pragma once

#include <cstdint>

#include "md/cuda/cells.cuh"
#include "md/cuda/neighbors.cuh"

/// Writing the neighbour list, whose layout is described with `NeighborList`.
namespace warpstep::md::cuda {

/// Consecutive particles of a row of cells, which may run off its end and go on from its start.
struct Run {
  std::uint32_t begin, length;
  std::uint32_t row_end, row_length;

  [[nodiscard]] __device__ std::uint32_t operator[](std::uint32_t position) const {
    const std::uint32_t index = begin + position;
    return index < row_end ? index : index - row_length;
  }
};

/// Builds one particle's list. The whole warp calls each member together.
///
/// Scattered stores bound a build, so a thread that has a particle `alone` gathers four entries
/// into each store.
template <class Real, bool tilted, bool alone>
class ListBuilder {
 public:
  __device__ ListBuilder(const Job<Real>& job, const Context<Real>& context, const Seat& seat)
      : list_(job.list),
        points_(job.particles.points[context.clock.side]),
        metric_(context.geometry.metric),
        seat_(seat),
        at_(points_[seat.particle].at) {
    const std::uint32_t tile_bits = 5 - list_.lane_bits;
    const std::uint32_t within_tile = seat.particle & ((1U << tile_bits) - 1);
    quads_ = tile_quads(list_, seat.particle >> tile_bits) + (within_tile << list_.lane_bits);
  }

  /// Hits are gathered in a bit mask first, so that the many tests need no branch and no store.
  __device__ void search(const Run& run) {
    const std::uint32_t end = seat_.taken ? run.length : 0;
    for (std::uint32_t first = seat_.lane; __any_sync(whole_warp, first < end);
         first += 32U << bits()) {
      const std::uint32_t tests = first < end ? min(((end - first - 1) >> bits()) + 1, 32U) : 0;
      const auto hit = [&](std::uint32_t test) { return wanted(run[first + (test << bits())]); };
      std::uint32_t hits = 0;
#pragma unroll 1
      for (std::uint32_t test = 0; test < tests; test += 4) {
        hits |= (hit(test) | hit(test + 1) << 1 | hit(test + 2) << 2 | hit(test + 3) << 3) << test;
      }
      if (tests < 32) hits &= (1U << tests) - 1;
      append(hits, run, first);
    }
  }

  __device__ void search_cells(const CellGrid& grid) {
    const Vec3<std::uint32_t> home = cell_of(grid, at_);
    Vec3<std::uint32_t> first{}, span{};
    for (int axis = 0; axis < 3; ++axis) {
      // A grid too narrow to hold the whole reach is searched from end to end, each cell once.
      span[axis] = min(2 * CellGrid::reach(axis) + 1, grid.cells[axis]);
      if (span[axis] == grid.cells[axis]) continue;
      first[axis] =
          wrapped(home[axis] + grid.cells[axis] - CellGrid::reach(axis), grid.cells[axis]);
    }
    const bool wraps = first.x + span.x > grid.cells.x;
    const std::uint32_t end_x = first.x + span.x - (wraps ? grid.cells.x : 0);
    for (std::uint32_t z = 0; z < span.z; ++z) {
      for (std::uint32_t y = 0; y < span.y; ++y) {
        const std::uint32_t row =
            wrapped(first.z + z, grid.cells.z) * grid.cells.y + wrapped(first.y + y, grid.cells.y);
        const std::uint32_t* starts = grid.starts + row * grid.cells.x;
        const std::uint32_t begin = starts[first.x], row_end = starts[grid.cells.x];
        const std::uint32_t row_length = row_end - starts[0];
        search({begin, starts[end_x] + (wraps ? row_length : 0) - begin, row_end, row_length});
      }
    }
  }

  /// Pads the last quad, or reports how long a list that did not fit would have been.
  __device__ void finish(std::uint32_t& longest_list) {
    if (!seat_.leads()) return;
    if (count_ > list_.capacity) {
      atomicMax(&longest_list, count_);
      return;
    }
    list_.counts[seat_.particle] = count_;
    for (std::uint32_t position = count_; position % 4 != 0; ++position) {
      write(position, seat_.particle);
    }
  }

 private:
  __device__ static std::uint32_t wrapped(std::uint32_t cell, std::uint32_t cells) {
    return cell < cells ? cell : cell - cells;
  }

  __device__ std::uint32_t bits() const { return alone ? 0 : list_.build_bits; }

  __device__ std::uint32_t wanted(std::uint32_t index) const {
    const Point<Real> other = points_[index];
    const Real r2 = physics::squared_length(separation<tilted>(metric_, at_, other.at));
    return (r2 <= list_.range2) & (index >= (list_.half ? seat_.particle : 0));
  }

  __device__ void write(std::uint32_t position, std::uint32_t index) {
    const std::uint32_t lane = position / 4 & ((1U << list_.lane_bits) - 1);
    uint4& quad = quads_[(position / 4 >> list_.lane_bits) * warp_size + lane];
    if constexpr (alone) {
      last_four_ = {last_four_.y, last_four_.z, last_four_.w, index};
      if (position % 4 == 3) quad = last_four_;
    } else {
      reinterpret_cast<std::uint32_t*>(&quad)[position % 4] = index;
    }
  }

  __device__ void append(std::uint32_t hits, const Run& run, std::uint32_t first) {
    const std::uint32_t found = __popc(hits);
    const std::uint32_t through = lane_prefix(found, bits());
    std::uint32_t position = count_ + through - found;
    count_ += alone ? found : __shfl_sync(whole_warp, through, (1U << bits()) - 1, 1U << bits());
    if (count_ > list_.capacity) return;
    for (; hits != 0; hits &= hits - 1) {
      write(position++, run[first + ((__ffs(hits) - 1) << bits())]);
    }
  }

  const NeighborList<Real>& list_;
  const Point<Real>* points_;
  Triangular<Real> metric_;
  Seat seat_;
  Vec3<Fixed<Real>> at_;
  uint4* quads_;
  std::uint32_t count_ = 0;
  uint4 last_four_{};
};

template <bool tilted, bool alone, class Real>
__device__ void build_list_with(const Job<Real>& job, const Context<Real>& context) {
  const std::uint32_t particles = job.particles.owned;
  for_each_seat(particles, alone ? 0 : job.list.build_bits, [&](const Seat& seat) {
    ListBuilder<Real, tilted, alone> builder(job, context, seat);
    if (job.list.method == ListMethod::binned) {
      builder.search_cells(job.grid);
    } else {
      builder.search({0, particles, particles, 0});
    }
    builder.finish(system_of(job).longest_list);
  });
}

template <bool tilted, class Real>
__device__ void build_list(const Job<Real>& job, const Context<Real>& context) {
  if (job.list.build_bits == 0) {
    build_list_with<tilted, true>(job, context);
  } else {
    build_list_with<tilted, false>(job, context);
  }
}

}  // namespace warpstep::md::cuda
