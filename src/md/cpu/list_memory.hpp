// Keeping the neighbour list within the host's memory. No skin changes a result.
#pragma once

#include <cstddef>

#include "md/engine.hpp"

namespace warpstep::md::cpu {

/// The next to try when a list does not fit. It comes to zero after a few tries.
[[nodiscard]] double thinner_skin(double skin, double cutoff);

/// The thickest skin whose list is expected to fit, in internal units. An estimate is needed
/// because a process that outgrows its cgroup is killed, not refused. So many `processes` like this
/// one share the machine. Throws InputError if no list can fit.
[[nodiscard]] double skin_that_fits(const Workload& workload, std::size_t row_size,
                                    std::size_t cluster_size, int processes);

}  // namespace warpstep::md::cpu
