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
  tune::Knob threads{"threads", tune::doublings(1, cores - 1)};
  threads.values.emplace_back(cores);
  const std::int64_t bodies = workload.stars + workload.tracers;
  const auto useful = static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(bodies / 256, 1))));

  tune::Proposal proposal;
  proposal.offer(threads, std::min(cores, useful),
                 useful < cores
                     ? fmt::format("most blocks of {} bodies are too small for more", bodies)
                     : "the blocks are large enough for every core");
  proposal.offer(
      {"shared_pairs", {std::int64_t{4096}, std::int64_t{16384}, std::int64_t{65536}}},
      std::int64_t{16384},
      "one thread makes a block of fewer pairs in less time than the threads take to meet");
  return proposal;
}

}  // namespace warpstep::cluster
