#pragma once

#include "md/engine.hpp"
#include "warpstep/tune/device.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::md::cuda {

/// The GPU's space of plans and first guess. It needs no card, and no CUDA in the build.
tune::Proposal propose(const Workload& workload, const tune::GpuDescription& gpu);

/// The mean length of a full list with this range, in internal units.
double expected_neighbors(const Workload& workload, double range);

}  // namespace warpstep::md::cuda
