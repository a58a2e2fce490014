#pragma once

#include <cstddef>
#include <cstdint>

#include "md/cuda/cells.cuh"
#include "md/cuda/threads.cuh"
#include "md/physics.hpp"

/// Writing and reading the neighbour list, whose layout is described with `NeighborList`.
namespace warpstep::md::cuda {

/// From `from` to the nearest image of `to`, in the metric's arithmetic.
template <bool tilted, class Real, class Integer>
__device__ Vec3<Real> separation(const Triangular<Real>& metric, const Vec3<Integer>& from,
                                 const Vec3<Integer>& to) {
  return physics::transform<tilted>(
      metric,
      vec_cast<Real>(Vec3<Integer>{wrapping_subtract(to.x, from.x), wrapping_subtract(to.y, from.y),
                                   wrapping_subtract(to.z, from.z)}));
}

template <class Real>
__device__ std::uint32_t* tile_entries(const NeighborList<Real>& list, std::uint32_t tile) {
  return list.entries + static_cast<std::size_t>(tile) * (list.capacity << (5 - list.lane_bits));
}

/// Calls `visit(index, point)` for this lane's share of a particle's list, which includes the
/// particle itself. With no list, that is a share of all particles.
template <class Real, class Visit>
__device__ void for_each_neighbor(const NeighborList<Real>& list, const Point<Real>* points,
                                  std::uint32_t particles, const Seat& seat, Visit visit) {
  if (!seat.taken) return;
  const std::uint32_t lanes = 1U << list.lane_bits;
  const bool listed = list.method != ListMethod::none;
  const uint4* chunks = reinterpret_cast<const uint4*>(tile_entries(list, seat.tile)) + warp_lane();
  const auto fetch = [&](std::uint32_t position) {
    if (listed) return __ldcs(chunks);  // Read once a step: it must not evict the points.
    const auto entry = [&](std::uint32_t gather) {
      const std::uint32_t index = position + gather * lanes + seat.lane;
      return index < particles ? index : seat.particle;
    };
    return uint4{entry(0), entry(1), entry(2), entry(3)};
  };

  const std::uint32_t count = listed ? list.counts[seat.particle] : particles;
  uint4 next = fetch(0);
  for (std::uint32_t position = 0; position < count;) {
    const uint4 indices = next;
    const Point<Real> first = points[indices.x], second = points[indices.y];
    const Point<Real> third = points[indices.z], fourth = points[indices.w];
    position += 4 * lanes;
    chunks += warp_size;
    if (position < count) next = fetch(position);
    visit(indices.x, first);
    visit(indices.y, second);
    visit(indices.z, third);
    visit(indices.w, fourth);
  }
}

/// Builds one particle's list. The whole warp calls each member together.
template <class Real, bool tilted>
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
    entries_ =
        tile_entries(list_, seat.particle >> tile_bits) + 4 * (within_tile << list_.lane_bits);
  }

  /// Tests the particles in [begin, end). Hits are gathered in a bit mask first, so that the many
  /// tests run without a branch or a store.
  __device__ void search(std::uint32_t begin, std::uint32_t end) {
    const std::uint32_t bits = list_.build_bits;
    if (list_.half) begin = max(begin, seat_.particle);
    if (!seat_.taken) end = 0;
    for (std::uint32_t first = begin + seat_.lane; __any_sync(whole_warp, first < end);
         first += 32U << bits) {
      const std::uint32_t tests = first < end ? min(((end - first - 1) >> bits) + 1, 32U) : 0;
      std::uint32_t hits = 0;
      for (std::uint32_t test = 0; test < tests; test += 4) {
        const Point<Real>* candidates = points_ + first + (test << bits);
        hits |= (in_range(candidates[0]) | in_range(candidates[1U << bits]) << 1 |
                 in_range(candidates[2U << bits]) << 2 | in_range(candidates[3U << bits]) << 3)
                << test;
      }
      if (tests < 32) hits &= (1U << tests) - 1;
      append(hits, first);
    }
  }

  __device__ void search_cells(const CellGrid& grid) {
    const Vec3<std::uint32_t> home = cell_of(grid, at_);
    Vec3<std::uint32_t> first{}, span{};
    for (int axis = 0; axis < 3; ++axis) {
      // A grid too narrow to hold the whole reach is searched from end to end, each cell once.
      span[axis] = min(2 * grid.reach[axis] + 1, grid.cells[axis]);
      if (span[axis] == grid.cells[axis]) continue;
      first[axis] = wrapped(home[axis] + grid.cells[axis] - grid.reach[axis], grid.cells[axis]);
    }
    const std::uint32_t end_x = min(first.x + span.x, grid.cells.x);
    const std::uint32_t wrapped_x = first.x + span.x - end_x;
    const bool any_wrapped = __any_sync(whole_warp, wrapped_x > 0);
    for (std::uint32_t z = 0; z < span.z; ++z) {
      for (std::uint32_t y = 0; y < span.y; ++y) {
        const std::uint32_t row =
            wrapped(first.z + z, grid.cells.z) * grid.cells.y + wrapped(first.y + y, grid.cells.y);
        const std::uint32_t* starts = grid.starts + row * grid.cells.x;
        search(starts[first.x], starts[end_x]);
        if (any_wrapped) search(starts[0], starts[wrapped_x]);
      }
    }
  }

  /// Pads the last chunk, or reports how long a list that did not fit would have been.
  __device__ void finish(std::uint32_t& longest_list) {
    if (!seat_.taken) return;
    if (count_ > list_.capacity) {
      if (seat_.leads()) atomicMax(&longest_list, count_);
      return;
    }
    const std::uint32_t chunk_mask = (4U << list_.lane_bits) - 1;
    const std::uint32_t padded = (count_ + chunk_mask) & ~chunk_mask;
    for (std::uint32_t position = count_ + seat_.lane; position < padded;
         position += 1U << list_.build_bits) {
      entry(position) = seat_.particle;
    }
    if (seat_.leads()) list_.counts[seat_.particle] = count_;
  }

 private:
  __device__ static std::uint32_t wrapped(std::uint32_t cell, std::uint32_t cells) {
    return cell < cells ? cell : cell - cells;
  }

  __device__ std::uint32_t in_range(Point<Real> other) const {
    return physics::squared_length(separation<tilted>(metric_, at_, other.at)) <= list_.range2;
  }

  __device__ std::uint32_t& entry(std::uint32_t position) const {
    const std::uint32_t lane = position & ((1U << list_.lane_bits) - 1);
    const std::uint32_t gather = position >> list_.lane_bits;
    return entries_[gather / 4 * list_.chunk_size + 4 * lane + gather % 4];
  }

  __device__ void append(std::uint32_t hits, std::uint32_t first) {
    const std::uint32_t bits = list_.build_bits;
    const std::uint32_t found = __popc(hits);
    const std::uint32_t through = lane_prefix(found, bits);
    std::uint32_t position = count_ + through - found;
    count_ += __shfl_sync(whole_warp, through, (1U << bits) - 1, 1U << bits);
    if (count_ > list_.capacity) return;
    for (; hits != 0; hits &= hits - 1) entry(position++) = first + ((__ffs(hits) - 1) << bits);
  }

  const NeighborList<Real>& list_;
  const Point<Real>* points_;
  Triangular<Real> metric_;
  Seat seat_;
  Vec3<Fixed<Real>> at_;
  std::uint32_t* entries_;
  std::uint32_t count_ = 0;
};

template <bool tilted, class Real>
__device__ void build_list(const Job<Real>& job, const Context<Real>& context) {
  for_each_seat(job.particles.owned, job.list.build_bits, [&](const Seat& seat) {
    ListBuilder<Real, tilted> builder(job, context, seat);
    if (job.list.method == ListMethod::binned) {
      builder.search_cells(job.grid);
    } else {
      builder.search(0, job.particles.owned);
    }
    builder.finish(system_of(job).longest_list);
  });
}

}  // namespace warpstep::md::cuda
