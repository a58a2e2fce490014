#pragma once

#include <cstdint>

#include "gpu/threads.cuh"
#include "md/cuda/views.hpp"

/// How threads are dealt out over particles.
namespace warpstep::md::cuda {

using namespace gpu::threads;

// These read their registers anew at each call, and the last two hide their namesakes in
// gpu::threads. What a kernel of many steps works out once, it spills around the rebuild, and after
// a barrier every spill is a trip to the L2 cache.
__device__ inline std::uint32_t fresh_thread_index() {
  std::uint32_t index = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  return index;
}

__device__ inline bool leads_block() { return fresh_thread_index() == 0; }

__device__ inline std::uint32_t warps_in_block() {
  std::uint32_t threads = 0;
  asm volatile("mov.u32 %0, %%ntid.x;" : "=r"(threads));
  return threads / warp_size;
}

/// The grid's second axis picks the system; every launch has one today.
template <class Real>
__device__ System<Real>& system_of(const Job<Real>& job) {
  return job.systems[blockIdx.y];
}

}  // namespace warpstep::md::cuda
