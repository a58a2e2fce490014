#pragma once

#include "cluster/force.hpp"

namespace warpstep::cluster::cuda {

/// The addresses of the kernels in kernels.cuh, so that host code needs no CUDA compiler.
struct Kernels {
  const void* sum;
  // For block steps, which never watch for the `nearest`.
  const void *run_blocks, *run_shared_blocks, *post, *gather, *finish, *carry, *turn;
  // For a `ForceSum`.
  const void *receive, *predict, *deliver;
};

template <class Real>
Kernels kernels_for(Watch watch);

}  // namespace warpstep::cluster::cuda
