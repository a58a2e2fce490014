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
enum class Seating : std::uint8_t { alone, forces, search };

/// Whole warps call `visit(seat)`. A block takes consecutive tiles of each tier, whose neighbours
/// overlap in its cache. Where all pairs have one cutoff, `tiered` may be false.
template <Seating seating, bool tiered = true, class Visit>
__device__ void for_each_seat(const NeighborList& list, Visit visit) {
  std::uint32_t turn = warp_in_block();  // Runs on through the tiers, so that no warp is left out.
#pragma unroll 1
  for (int number = 0; number < (tiered ? list.tier_count : 1); ++number) {
    const Tier& tier = list.tiers[number];
    const std::uint32_t begin = tiered ? tier.begin : 0, count = tier.count;
    const std::uint32_t lane_bits = seating == Seating::alone    ? 0
                                    : seating == Seating::forces ? tier.lane_bits
                                                                 : tier.build_bits;
    const std::uint32_t tile_bits = 5 - lane_bits;
    const std::uint32_t tiles = (count + (1U << tile_bits) - 1) >> tile_bits;
    const std::uint32_t tiles_each = (tiles + gridDim.x - 1) / gridDim.x;
    const std::uint32_t first = min(tiles, blockIdx.x * tiles_each);
    const std::uint32_t end = min(tiles, first + tiles_each);
    std::uint32_t tile = first + turn;
    for (; tile < end; tile += warps_in_block()) {
      const std::uint32_t within = (tile << tile_bits) + (warp_lane() >> lane_bits);
      visit(Seat{number, tile, begin + min(within, count - 1),
                 warp_lane() & ((1U << lane_bits) - 1), lane_bits, within < count});
    }
    turn = tile - end;
  }
}

__device__ inline uint4* tile_quads(const Tier& tier, std::uint32_t tile) {
  return reinterpret_cast<uint4*>(tier.entries) +
         static_cast<std::size_t>(tile) * (tier.rounds * warp_size);
}

/// Visits quads of indices from `fetch(position)`, which is asked one round ahead.
template <class Real, class Fetch, class Visit>
__device__ void walk_quads(const Point<Real>* points, std::uint32_t position, std::uint32_t stride,
                           std::uint32_t count, Fetch fetch, Visit visit) {
  uint4 next = fetch(position);  // Not waiting for the count saves a trip to memory.
  while (position < count) {
    const uint4 indices = next;
    const Point<Real> first = points[indices.x], second = points[indices.y];
    const Point<Real> third = points[indices.z], fourth = points[indices.w];
    position += stride;
    if (position < count) next = fetch(position);
    visit(indices.x, first);
    visit(indices.y, second);
    visit(indices.z, third);
    visit(indices.w, fourth);
  }
}

/// Calls `visit(index, point)` for this lane's share of a particle's list, which may include the
/// particle itself. With no list, that is a share of all particles.
template <class Real, class Visit>
__device__ void for_each_neighbor(const NeighborList& list, const Point<Real>* points,
                                  std::uint32_t particles, const Seat& seat, Visit visit) {
  if (!seat.taken) return;
  const std::uint32_t first = 4 * seat.lane, stride = 4U << seat.lane_bits;
  if (list.method == ListMethod::none) {
    const auto entry = [&](std::uint32_t index) {
      return index < particles ? index : seat.particle;
    };
    const auto count_off = [&](std::uint32_t position) {
      return uint4{entry(position), entry(position + 1), entry(position + 2), entry(position + 3)};
    };
    walk_quads(points, first, stride, particles, count_off, visit);
    return;
  }
  const uint4* quads = tile_quads(list.tiers[seat.tier], seat.tile) + warp_lane();
  const auto load = [&](std::uint32_t /*position*/) {
    const uint4 quad = __ldcs(quads);  // Read once a step: it must not evict the points.
    quads += warp_size;
    return quad;
  };
  walk_quads(points, first, stride, list.counts[seat.particle], load, visit);
}

}  // namespace warpstep::md::cuda
