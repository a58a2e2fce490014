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

}  // namespace warpstep::md::cuda
