#include "md/cpu/cpu_engine.hpp"
#include "md/skin.hpp"

namespace warpstep::md::cpu {

// The list's costs stand in the same ratio on every target and for any number of threads.
tune::Proposal propose(const Workload& workload, const std::string& /*target*/, int /*threads*/) {
  const SkinChoice choice = choose_skin_for(workload, {.fixed_rebuild = 0.3, .rebuild = 1.7});
  tune::Proposal proposal;
  proposal.space.add(choice.knob);
  proposal.guess["skin"] = choice.skin * workload.length_unit;
  proposal.reasons["skin"] = choice.reason;
  return proposal;
}

}  // namespace warpstep::md::cpu
