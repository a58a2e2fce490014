#pragma once

#include <cstddef>
#include <cstdint>

#include "core/device.hpp"
#include "ensemble/model.hpp"
#include "warpstep/tune/device.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::ensemble {

/// All that the best plan depends on.
struct Workload {
  std::int64_t systems = 0;
  int typical_bodies = 0;  ///< The size of system that most of the work goes into.
  int most_bodies = 0;
  Method method = Method::wh;
  bool megno = false;
  bool watches = false;  ///< Whether each step tests a rule or follows the extremes.
  bool looks = false;    ///< Whether steps stop for transits, radial velocities or the energy.
};

/// As if the stage ran every system.
Workload describe(const Ensemble& ensemble, const Stage& stage);

/// The space of plans and the first guess. For a card, it needs none to be there.
tune::Proposal propose(const Workload& workload, const CpuDevice& cpu);
tune::Proposal propose(const Workload& workload, const tune::GpuDescription& gpu);

/// About how many bytes of host memory a simulation takes, for so many bodies in all. A card needs
/// less, and takes in batches what it cannot hold.
double memory_needed(double systems, double bodies, const Stage& stage);

}  // namespace warpstep::ensemble
