#pragma once

/// Marks a small function that host code, vector loops and CUDA kernels all share.
#ifdef __CUDACC__
#define WARPSTEP_INLINE __host__ __device__ __forceinline__
#else
#define WARPSTEP_INLINE inline __attribute__((always_inline))
#endif
