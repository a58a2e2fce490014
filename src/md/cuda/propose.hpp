#pragma once

#include "md/engine.hpp"
#include "warpstep/tune/device.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::md::cuda {

/// The GPU's space of plans and first guess. It needs no card, and no CUDA in the build.
tune::Proposal propose(const Workload& workload, const tune::GpuDescription& gpu);

}  // namespace warpstep::md::cuda
