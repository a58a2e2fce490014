#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "ensemble/job.hpp"
#include "ensemble/workload.hpp"

/// What the planners of both devices share.
namespace warpstep::ensemble {

/// How many systems there are of each size.
using Census = std::array<std::int64_t, max_bodies + 1>;

Workload describe(const Census& census, const Job& job);
/// Other systems in the same stage.
Workload describe(const Census& census, const Workload& like);

tune::Proposal propose_on(const Device& device, const Workload& workload);

/// About how many operations one step of one system takes.
double step_cost(Method method, bool megno, int bodies);

/// Offers the knob `compact_every`, guessing that a system's turn should be so many operations.
void offer_compaction(tune::Proposal& proposal, const Workload& workload, double operations);

}  // namespace warpstep::ensemble
