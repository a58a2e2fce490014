#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "cluster/cpu/source_table.hpp"
#include "cluster/engine.hpp"

namespace warpstep::cluster {
namespace {

/// A rank's time for a typical block, in pairs, if the sources are dealt out in so many parts.
double cost_in_parts(const Workload& workload, int parts) {
  const auto stars = static_cast<double>(workload.stars);
  const double block = (stars + static_cast<double>(workload.tracers)) / (2 * std::cbrt(stars + 1));
  const double targets = block * parts / workload.ranks;
  const double leaves = std::ceil(static_cast<double>(cpu::leaves_in(workload.stars)) / parts);
  const double sum = std::min(stars, leaves * cpu::leaf_size) * (12 + targets) + 150 * block;
  return parts == 1 ? sum : sum + targets * (40 + 20 * leaves) + 2000.0 * (parts + 2);
}

/// A trial may see only small blocks, so it is offered nothing that would ruin the large ones.
void offer_source_parts(const Workload& workload, tune::Proposal& proposal) {
  std::vector<int> divisors;
  for (int parts = 1; parts <= workload.ranks; ++parts) {
    if (workload.ranks % parts == 0) divisors.push_back(parts);
  }
  const auto cost = [&](int parts) { return cost_in_parts(workload, parts); };
  const int best = std::ranges::min(divisors, {}, cost);
  tune::Knob knob{.name = "source_parts", .values = {}, .pins_freely = true};
  for (const int parts : divisors) {
    if (cost(parts) <= 1.1 * cost(best)) knob.values.emplace_back(std::int64_t{parts});
  }
  proposal.offer(knob, std::int64_t{best},
                 best == 1 ? "predicting all stars on every rank costs less than a second exchange"
                           : "each rank predicts only its own part of the stars");
}

}  // namespace

// Predicting a star takes as long as three pairs, and correcting a body as long as two hundred.
Tariff cpu::tariff(const Workload& workload) {
  return {.for_block = 3 * workload.stars, .for_target = workload.stars + 200, .shift = 10};
}

tune::Proposal propose(const Workload& workload, const CpuDevice& cpu) {
  const std::int64_t cores = cpu.threads;
  tune::Knob threads{"threads", tune::doublings(1, cores - 1)};
  threads.values.emplace_back(cores);
  const std::int64_t bodies = workload.stars + workload.tracers;
  const auto useful = static_cast<std::int64_t>(std::bit_floor(
      static_cast<std::uint64_t>(std::max<std::int64_t>(bodies / 256 / workload.ranks, 1))));

  tune::Proposal proposal;
  proposal.offer(threads, std::min(cores, useful),
                 useful < cores
                     ? fmt::format("most blocks of {} bodies are too small for more", bodies)
                     : "the blocks are large enough for every core");
  proposal.offer(
      {"shared_pairs", {std::int64_t{4096}, std::int64_t{16384}, std::int64_t{65536}}},
      std::int64_t{16384},
      "one thread makes a block of fewer pairs in less time than the threads take to meet");
  if (workload.ranks > 1) offer_source_parts(workload, proposal);
  return proposal;
}

}  // namespace warpstep::cluster
