#pragma once

#include <cstdint>

#include "cluster/model.hpp"
#include "warpstep/tune/device.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::cluster {

/// All that the best plan depends on.
struct Workload {
  std::int64_t stars = 0;
  std::int64_t tracers = 0;
  Precision precision = Precision::mixed;  ///< `full` also if single precision lacks the range.
  bool watches = false;                    ///< Whether each step looks for near misses.
  int ranks = 1;
};

Workload describe(const System& system, const Stage& stage);

/// The space of plans and the first guess. For a card, it needs none to be there.
tune::Proposal propose(const Workload& workload, const CpuDevice& cpu);
tune::Proposal propose(const Workload& workload, const tune::GpuDescription& gpu);

/// About how many bytes each body takes on the device, and on the host beside it.
inline constexpr double bytes_for_a_body = 480;

}  // namespace warpstep::cluster
