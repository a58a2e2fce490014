#pragma once

#include <cstddef>
#include <cstdint>

#include "md/cuda/threads.cuh"
#include "md/physics.hpp"

/// Reading the neighbour list, whose layout is described with `Tier`.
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

/// A thread's place among the lanes that share a particle.
struct Seat {
  int tier;
  std::uint32_t tile;      ///< Counted within the tier.
  std::uint32_t particle;  ///< In a tier's last tile, empty seats name its last particle.
  std::uint32_t lane;
  std::uint32_t lane_bits;
  bool taken;

  [[nodiscard]] __device__ bool leads() const { return taken && lane == 0; }
};

/// What decides how many lanes share a particle.
enum class Seating : std::uint8_t { forces, search };

struct Tiles {
  std::uint32_t first, end;
};

/// A block takes consecutive tiles of each tier, whose neighbours overlap in its cache.
__device__ inline Tiles tiles_of_block(std::uint32_t particles, std::uint32_t tile_bits) {
  const std::uint32_t tiles = (particles + (1U << tile_bits) - 1) >> tile_bits;
  const std::uint32_t tiles_each = (tiles + gridDim.x - 1) / gridDim.x;
  const std::uint32_t first = min(tiles, blockIdx.x * tiles_each);
  return {first, min(tiles, first + tiles_each)};
}

/// This thread's, in a tier of `count` particles from `begin` on.
__device__ inline Seat seat_in(int tier, std::uint32_t begin, std::uint32_t count,
                               std::uint32_t tile, std::uint32_t lane_bits) {
  const std::uint32_t within = (tile << (5 - lane_bits)) + (warp_lane() >> lane_bits);
  return {tier,
          tile,
          begin + min(within, count - 1),
          warp_lane() & ((1U << lane_bits) - 1),
          lane_bits,
          within < count};
}

/// Whole warps call `visit(seat)`. Where all pairs have one cutoff, `tiered` may be false.
template <Seating seating, bool tiered = true, class Visit>
__device__ void for_each_seat(const NeighborList& list, Visit visit) {
  std::uint32_t turn = warp_in_block();  // Runs on through the tiers, so that no warp is left out.
#pragma unroll 1
  for (int number = 0; number < (tiered ? list.tier_count : 1); ++number) {
    const Tier& tier = list.tiers[number];
    const std::uint32_t begin = tiered ? tier.begin : 0, count = tier.count;
    const std::uint32_t lane_bits = seating == Seating::forces ? tier.lane_bits : tier.build_bits;
    const std::uint32_t tile_bits = 5 - lane_bits;
    const auto [first, end] = tiles_of_block(count, tile_bits);
    std::uint32_t tile = first + turn;
    for (; tile < end; tile += warps_in_block()) {
      visit(seat_in(number, begin, count, tile, lane_bits));
    }
    turn = tile - end;
  }
}

/// Whole warps call `visit(seat)`, with a lane for each particle whose forces this block sums.
/// Empty seats name one of those too.
template <class Visit>
__device__ void for_each_own(const NeighborList& list, Visit visit) {
  std::uint32_t turn = warp_in_block();
#pragma unroll 1
  for (int number = 0; number < list.tier_count; ++number) {
    const Tier& tier = list.tiers[number];
    const std::uint32_t tile_bits = 5 - tier.lane_bits;
    const Tiles tiles = tiles_of_block(tier.count, tile_bits);
    const std::uint32_t first = min(tiles.first << tile_bits, tier.count);
    const std::uint32_t count = min(tiles.end << tile_bits, tier.count) - first;
    for (; turn * warp_size < count; turn += warps_in_block()) {
      const std::uint32_t within = turn * warp_size + warp_lane();
      visit(Seat{number, 0, tier.begin + first + min(within, count - 1), 0, 0, within < count});
    }
    turn -= (count + warp_size - 1) / warp_size;
  }
}

/// The seats that a phase serves. One of several ranks has others: see part_kernels.cuh.
struct EverySeat {
  template <bool tiered = true, class Visit>
  __device__ void for_forces(const NeighborList& list, Visit visit) const {
    for_each_seat<Seating::forces, tiered>(list, visit);
  }
  template <class Visit>
  __device__ void for_moves(const NeighborList& list, Visit visit) const {
    for_each_own(list, visit);
  }
  /// Whether a pair counts from its `own` end, of the two that it is met from.
  __device__ bool tallies(const Identity* /*identities*/, std::uint32_t own,
                          std::uint32_t other) const {
    return own < other;
  }
};

__device__ inline uint4* tile_quads(const Tier& tier, std::uint32_t tile) {
  return reinterpret_cast<uint4*>(tier.entries) +
         static_cast<std::size_t>(tile) * (tier.rounds * warp_size);
}

/// Visits quads of indices from `fetch(position)`, which is asked one round ahead.
template <class Real, class Fetch, class Visit>
__device__ void walk_quads(const Point<Real>* points, std::uint32_t position, std::uint32_t stride,
                           std::uint32_t count, std::uint32_t self, Fetch fetch, Visit visit) {
  // With a first round that is always made, the first quad need not wait for the count.
  uint4 next = fetch(position);
  if (position >= count) next = {self, self, self, self};
  do {
    const uint4 indices = next;
    position += stride;
    if (position < count) next = fetch(position);
    const Point<Real> first = points[indices.x], second = points[indices.y];
    const Point<Real> third = points[indices.z], fourth = points[indices.w];
    visit(indices.x, first);
    visit(indices.y, second);
    visit(indices.z, third);
    visit(indices.w, fourth);
  } while (position < count);
}

/// The same with one call of `visit` in the code, and points that are asked for one entry ahead.
template <class Real, class Fetch, class Visit>
__device__ void walk_singly(const Point<Real>* points, std::uint32_t position, std::uint32_t stride,
                            std::uint32_t count, Fetch fetch, Visit visit) {
  uint4 next = fetch(position);
  while (position < count) {
    uint4 indices = next;
    Point<Real> ahead = points[indices.x];
    position += stride;
    if (position < count) next = fetch(position);
#pragma unroll 1
    for (int left = 3; left >= 0; --left) {
      const std::uint32_t index = indices.x;
      const Point<Real> point = ahead;
      indices = {indices.y, indices.z, indices.w, 0};
      if (left > 0) ahead = points[indices.x];
      visit(index, point);
    }
  }
}

/// Calls `visit(index, point)` for this lane's share of a particle's list, which may include the
/// particle itself. With no list, that is a share of all particles. A long `visit` is better not
/// `unrolled`, which compiles it eight times.
template <bool unrolled, class Real, class Visit>
__device__ void for_each_neighbor(const NeighborList& list, const Point<Real>* points,
                                  std::uint32_t particles, const Seat& seat, Visit visit) {
  if (!seat.taken) return;
  const std::uint32_t first = 4 * seat.lane, stride = 4U << seat.lane_bits;
  const auto entry = [&](std::uint32_t index) { return index < particles ? index : seat.particle; };
  const auto count_off = [&](std::uint32_t position) {
    return uint4{entry(position), entry(position + 1), entry(position + 2), entry(position + 3)};
  };
  const uint4* quads = tile_quads(list.tiers[seat.tier], seat.tile) + warp_lane();
  const auto load = [&](std::uint32_t /*position*/) {
    const uint4 quad = __ldcs(quads);  // Read once a step: it must not evict the points.
    quads += warp_size;
    return quad;
  };
  const bool listed = list.method != ListMethod::none;
  if constexpr (!unrolled) {
    walk_singly(
        points, first, stride, listed ? list.counts[seat.particle] : particles,
        [&](std::uint32_t position) { return listed ? load(position) : count_off(position); },
        visit);
  } else if (listed) {
    const std::uint32_t count = list.counts[seat.particle];
    // A round may have to wait for the next one's quad, since the compiler can give that the
    // scoreboard of a point. So it must not be further away than the L2 cache.
    const auto stream = [&](std::uint32_t position) {
      const uint4 quad = load(position);
      if (position + stride < count) prefetch_far(quads);
      return quad;
    };
    walk_quads(points, first, stride, count, seat.particle, stream, visit);
  } else {
    walk_quads(points, first, stride, particles, seat.particle, count_off, visit);
  }
}

}  // namespace warpstep::md::cuda
