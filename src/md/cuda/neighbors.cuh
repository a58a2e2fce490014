#pragma once

#include <cstddef>
#include <cstdint>

#include "md/cuda/threads.cuh"
#include "md/physics.hpp"

/// Reading the neighbour list, whose layout is described with `NeighborList`.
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
__device__ uint4* tile_quads(const NeighborList<Real>& list, std::uint32_t tile) {
  return reinterpret_cast<uint4*>(list.entries) +
         static_cast<std::size_t>(tile) * (list.capacity / 4 << (5 - list.lane_bits));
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

/// Calls `visit(index, point)` for this lane's share of a particle's list, which includes the
/// particle itself. With no list, that is a share of all particles.
template <class Real, class Visit>
__device__ void for_each_neighbor(const NeighborList<Real>& list, const Point<Real>* points,
                                  std::uint32_t particles, const Seat& seat, Visit visit) {
  if (!seat.taken) return;
  const std::uint32_t first = 4 * seat.lane, stride = 4U << list.lane_bits;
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
  const uint4* quads = tile_quads(list, seat.tile) + warp_lane();
  const auto load = [&](std::uint32_t /*position*/) {
    const uint4 quad = __ldcs(quads);  // Read once a step: it must not evict the points.
    quads += warp_size;
    return quad;
  };
  walk_quads(points, first, stride, list.counts[seat.particle], load, visit);
}

}  // namespace warpstep::md::cuda
