#include <algorithm>
#include <cmath>

#include "md/cpu/cpu_engine.hpp"
#include "md/skin.hpp"

namespace warpstep::md::cpu {

// The list's costs stand in the same ratio on every target and for any number of threads.
tune::Proposal propose(const Workload& workload, const std::string& /*target*/, int /*threads*/) {
  // Whole clusters are listed, so under a short cutoff it is their size that a skin adds to.
  const double spacing = std::pow(workload.density, -1.0 / workload.frame.dimensions);
  Workload tiled = workload;
  tiled.usual_cutoff = std::clamp(2.3 * spacing, workload.usual_cutoff, 3 * workload.usual_cutoff);
  const bool short_rows = tiled.usual_cutoff > workload.usual_cutoff;
  const SkinChoice choice = choose_skin_for(
      tiled, {.fixed_rebuild = (short_rows ? 1.0 : 0.3) + (workload.excludes ? 1.0 : 0.0),
              .rebuild = 1.7});
  tune::Proposal proposal;
  proposal.space.add(choice.knob);
  proposal.guess["skin"] = choice.skin * workload.length_unit;
  proposal.reasons["skin"] = choice.reason;
  return proposal;
}

}  // namespace warpstep::md::cpu
