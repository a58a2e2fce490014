#pragma once

#include <cstdint>

#include "ensemble/job.hpp"

namespace warpstep::ensemble::cuda {

/// The systems of one launch, which are all of one size.
struct Crowd {
  const std::uint32_t* systems = nullptr;
  std::uint32_t count = 0;
  int bodies = 0;
  int lanes = 1;
  int workspace_size = 0;        ///< Doubles for each system.
  double* workspaces = nullptr;  ///< Enough for the whole grid; null for shared memory.
};

// Each kernel takes a Store, a Job, an Errand and a Crowd.

/// Does any errand, with some lanes of a warp for each system.
const void* team_kernel(Method method, bool megno);
/// Runs `wh`, with a thread for each system. Null unless `has_register_kernel`.
const void* register_kernel(bool megno, bool watches, int bodies);

}  // namespace warpstep::ensemble::cuda
