#pragma once

#include <string>
#include <vector>

#include "cluster/model.hpp"
#include "run/cluster/system.hpp"
#include "run/field.hpp"
#include "run/timeline.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

struct ClusterStage {
  std::string label;  ///< Its name, or its number from 0.
  Span span;
  cluster::Stage physics;
  Intervals intervals{};
};

/// `[[stage]]`, `[[external]]` and the intervals of `[output]`. There is at least one stage.
std::vector<ClusterStage> read_cluster_stages(const Field& root, const ClusterSource& source,
                                              Observer& observer);

/// The time that they cover, whichever way each runs.
double length_of(const std::vector<ClusterStage>& stages);

}  // namespace warpstep::run
