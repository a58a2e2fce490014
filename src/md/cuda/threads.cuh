#pragma once

#include <cstdint>

#include "gpu/threads.cuh"
#include "md/cuda/views.hpp"

/// How threads are dealt out over particles.
namespace warpstep::md::cuda {

using namespace gpu::threads;

/// The grid's second axis picks the system; every launch has one today.
template <class Real>
__device__ System<Real>& system_of(const Job<Real>& job) {
  return job.systems[blockIdx.y];
}

/// A thread's place among the lanes that share a particle.
struct Seat {
  std::uint32_t tile;
  std::uint32_t particle;  ///< In the last tile, empty seats name the last particle.
  std::uint32_t lane;
  bool taken;

  [[nodiscard]] __device__ bool leads() const { return taken && lane == 0; }
};

/// Whole warps call `visit`. A block takes consecutive tiles, whose neighbours overlap in its
/// cache.
template <class Visit>
__device__ void for_each_seat(std::uint32_t particles, std::uint32_t lane_bits, Visit visit) {
  const std::uint32_t tile_bits = 5 - lane_bits;
  const std::uint32_t tiles = (particles + (1U << tile_bits) - 1) >> tile_bits;
  const std::uint32_t tiles_each = (tiles + gridDim.x - 1) / gridDim.x;
  const std::uint32_t end = min(tiles, (blockIdx.x + 1) * tiles_each);
  for (std::uint32_t tile = blockIdx.x * tiles_each + warp_in_block(); tile < end;
       tile += warps_in_block()) {
    const std::uint32_t particle = (tile << tile_bits) + (warp_lane() >> lane_bits);
    visit(Seat{tile, min(particle, particles - 1), warp_lane() & ((1U << lane_bits) - 1),
               particle < particles});
  }
}

/// The sum over this lane and those before it in its group.
__device__ inline std::uint32_t lane_prefix(std::uint32_t value, std::uint32_t lane_bits = 5) {
  const std::uint32_t lanes = 1U << lane_bits;
  for (std::uint32_t distance = 1; distance < lanes; distance <<= 1) {
    const std::uint32_t before = __shfl_up_sync(whole_warp, value, distance, lanes);
    if ((warp_lane() & (lanes - 1)) >= distance) value += before;
  }
  return value;
}

}  // namespace warpstep::md::cuda
