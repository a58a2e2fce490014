#pragma once

#include <type_traits>

#include "md/pair_table.hpp"

namespace warpstep::md::cuda {

/// Double precision needs more registers than a block of 1,024 threads can have.
template <class Real>
inline constexpr unsigned max_block_size = std::is_same_v<Real, float> ? 1024 : 512;

inline constexpr unsigned tally_block_size = 256;

/// The kernels of kernels.cuh that one model and plan need, as the runtime launches them.
struct Kernels {
  const void* run_steps = nullptr;    ///< Cooperative: (Job, int64 steps, Clock* receipt).
  const void* turn = nullptr;         ///< Cooperative: (Job, bool after_step, Clock* receipt).
  const void* scatter = nullptr;      ///< (Job). Under the third law, it precedes the next two.
  const void* step = nullptr;         ///< (Job).
  const void* synchronize = nullptr;  ///< (Job).
  const void* measure = nullptr;      ///< (Job, Tally, int velocity_side).
};

template <class Real>
Kernels kernels_for(PairForm form, bool third_law);

}  // namespace warpstep::md::cuda
