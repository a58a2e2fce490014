#include "ensemble/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ensemble/planning.hpp"

namespace warpstep::ensemble {

double step_cost(Method method, bool megno, int bodies) {
  const double pairs = bodies * (bodies - 1) / 2.0;
  const double cost = method == Method::wh        ? 150 * bodies + 20 * pairs
                      : method == Method::hermite ? 100 * bodies + 90 * pairs
                                                  : 1200 * bodies + 400 * pairs;
  return megno ? 3 * cost : cost;
}

Workload describe(const Census& census, const Job& job) {
  return describe(
      census,
      Workload{
          .method = job.method, .megno = job.megno, .watches = job.watches, .looks = job.looks});
}

Workload describe(const Census& census, const Workload& like) {
  Workload workload = like;
  workload.systems = workload.typical_bodies = workload.most_bodies = 0;
  double most_work = 0;
  for (int bodies = 1; bodies <= max_bodies; ++bodies) {
    if (census[bodies] == 0) continue;
    workload.systems += census[bodies];
    workload.most_bodies = bodies;
    const double work = static_cast<double>(census[bodies]) * step_cost(like.method, false, bodies);
    if (work > most_work) workload.typical_bodies = bodies;
    most_work = std::max(most_work, work);
  }
  return workload;
}

Workload describe(const Ensemble& ensemble, const Stage& stage) {
  Census census{};
  for (std::size_t system = 0; system < ensemble.size(); ++system) {
    ++census[std::min<std::size_t>(ensemble.bodies_in(system), max_bodies)];
  }
  return describe(census, make_job(ensemble, stage));
}

void offer_compaction(tune::Proposal& proposal, const Workload& workload, double operations) {
  const double wanted =
      operations / step_cost(workload.method, workload.megno, std::max(workload.typical_bodies, 1));
  tune::Knob knob{"compact_every", {}};
  std::int64_t guess = 4;
  for (std::int64_t steps = guess; steps <= 16384; steps *= 4) {
    // A trial lasts at least one turn, so far longer ones are not worth their risk.
    if (steps <= 64 || static_cast<double>(steps) <= 16 * wanted) knob.values.emplace_back(steps);
    if (static_cast<double>(steps) <= wanted) guess = steps;
  }
  proposal.offer(
      std::move(knob), guess,
      fmt::format("{} steps repay the reading and writing of a system, and one that stops leaves "
                  "its lane idle for no longer",
                  guess));
}

tune::Proposal propose(const Workload& workload, const CpuDevice& /*cpu*/) {
  tune::Proposal proposal;
  offer_compaction(proposal, workload, 1e6);
  return proposal;
}

tune::Proposal propose_on(const Device& device, const Workload& workload) {
  if (const auto* cpu = std::get_if<CpuDevice>(&device)) return propose(workload, *cpu);
  return propose(workload, tune::query_gpu(std::get<GpuDevice>(device).index));
}

double memory_needed(double systems, double bodies, const Stage& stage) {
  // Beside its record, each has its place in the snapshot, the history and the queues.
  const double for_a_system = sizeof(Header) + 96;
  const double for_a_body = sizeof(double) * layout_of(stage).size + 64 + 4 * queue_count +
                            (stage.extremes ? 32 : 0) + (stage.transits ? 16 : 0);
  return systems * for_a_system + bodies * for_a_body;
}

}  // namespace warpstep::ensemble
