#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "cluster/engine.hpp"

namespace warpstep::cluster {

// Predicting a star takes as long as three pairs, and correcting a body as long as two hundred.
Tariff cpu::tariff(const Workload& workload) {
  return {.for_block = 3 * workload.stars, .for_target = workload.stars + 200, .shift = 10};
}

tune::Proposal propose(const Workload& workload, const CpuDevice& cpu) {
  const std::int64_t cores = cpu.threads;
  tune::Knob threads{"threads", {}};
  for (std::int64_t count = 1; count < cores; count *= 2) threads.values.emplace_back(count);
  threads.values.emplace_back(cores);
  const std::int64_t bodies = workload.stars + workload.tracers;
  const auto useful = static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(bodies / 256, 1))));

  tune::Proposal proposal;
  proposal.space.add(threads);
  proposal.guess["threads"] = std::min(cores, useful);
  proposal.reasons["threads"] =
      useful < cores ? fmt::format("most blocks of {} bodies are too small for more", bodies)
                     : "the blocks are large enough for every core";
  proposal.space.add(
      {"shared_pairs", {std::int64_t{4096}, std::int64_t{16384}, std::int64_t{65536}}});
  proposal.guess["shared_pairs"] = std::int64_t{16384};
  proposal.reasons["shared_pairs"] =
      "one thread makes a block of fewer pairs in less time than the threads take to meet";
  return proposal;
}

}  // namespace warpstep::cluster
