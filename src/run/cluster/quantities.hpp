#pragma once

#include <vector>

#include "cluster/science/conservation.hpp"
#include "run/cluster/setup.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// What is known of a snapshot, under the names that log.csv and summary.json share.
std::vector<Quantity> measure_quantities(const ClusterSetup& setup,
                                         const cluster::Snapshot& snapshot,
                                         const cluster::Conservation& conservation);

}  // namespace warpstep::run
