#pragma once

#include <cooperative_groups.h>

#include <cstdint>

/// A thread's place in its warp and grid, for any engine's kernels.
namespace warpstep::gpu::threads {

inline constexpr unsigned whole_warp = 0xFFFFFFFF;

__device__ inline std::uint32_t warp_lane() { return threadIdx.x % 32; }
__device__ inline std::uint32_t warp_in_block() { return threadIdx.x / 32; }
__device__ inline std::uint32_t warps_in_block() { return blockDim.x / 32; }
__device__ inline bool leads_block() { return threadIdx.x == 0; }
__device__ inline bool leads_grid() { return threadIdx.x == 0 && blockIdx.x == 0; }

__device__ inline void grid_barrier() { cooperative_groups::this_grid().sync(); }

template <class Visit>
__device__ void for_each_index(std::uint32_t count, Visit visit) {
  for (std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x; index < count;
       index += gridDim.x * blockDim.x) {
    visit(index);
  }
}

template <class Visit>
__device__ void for_each_in_block(std::uint32_t count, Visit visit) {
#pragma unroll 1
  for (std::uint32_t index = threadIdx.x; index < count; index += blockDim.x) visit(index);
}

/// The whole block calls this, and each thread moves the same bytes in any object of this type.
template <class T>
__device__ void copy_in_block(const T& from, T& to) {
  static_assert(alignof(T) >= sizeof(uint4));
  for_each_in_block(sizeof(T) / sizeof(uint4), [&](std::uint32_t index) {
    reinterpret_cast<uint4*>(&to)[index] = reinterpret_cast<const uint4*>(&from)[index];
  });
}

template <class T>
__device__ void clear_in_block(T& object) {
  static_assert(alignof(T) >= sizeof(uint4));
  for_each_in_block(sizeof(T) / sizeof(uint4),
                    [&](std::uint32_t index) { reinterpret_cast<uint4*>(&object)[index] = {}; });
}

/// Unlike an early load, this holds no register while other work is done.
__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

/// The same as far as the L2 cache, for what would only crowd the L1.
__device__ inline void prefetch_far(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

/// Every one of a group of 2^lane_bits lanes gets the group's sum.
template <class Number>
__device__ Number lane_sum(Number value, std::uint32_t lane_bits = 5) {
  for (std::uint32_t distance = 1U << lane_bits >> 1; distance > 0; distance >>= 1) {
    value += __shfl_xor_sync(whole_warp, value, distance);
  }
  return value;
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

__device__ inline std::uint32_t warp_max(std::uint32_t value) {
  for (std::uint32_t distance = 16; distance > 0; distance >>= 1) {
    value = max(value, __shfl_xor_sync(whole_warp, value, distance));
  }
  return value;
}

}  // namespace warpstep::gpu::threads
