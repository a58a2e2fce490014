#include <fmt/format.h>

#include <algorithm>

#include "cluster/engine.hpp"

namespace warpstep::cluster {

// Measured on an H100, which sums about 2^19 pairs a microsecond: a block's barriers and trips to
// memory take 8 µs, and predicting a star as long as twenty pairs.
Tariff cuda::tariff(const Workload& workload) {
  return {.for_block = (8 << 19) + 20 * workload.stars + 4 * workload.tracers,
          .for_target = workload.stars + 200,
          .shift = 19};
}

tune::Proposal propose(const Workload& workload, const tune::GpuDescription& gpu) {
  tune::Proposal proposal;
  const auto numbers = [](std::initializer_list<std::int64_t> values) {
    return std::vector<tune::Value>(values.begin(), values.end());
  };
  const std::int64_t bodies = workload.stars + workload.tracers;
  const bool one_block = bodies <= 256;

  const auto offer_block = [&](std::int64_t size, std::string reason) {
    proposal.offer({"block_size", numbers({128, 256, 384})}, size, std::move(reason));
  };
  if (one_block || workload.stars > 16384) {
    offer_block(384,
                "the sum takes most of the time, and runs fastest with all the warps that fit");
  } else {
    offer_block(bodies > 4096 ? 256 : 128,
                fmt::format("most block steps of {} bodies are small, and fewer warps meet sooner",
                            bodies));
  }

  // A trial may see only small blocks, so it is offered nothing that would ruin the large ones.
  tune::Knob multiprocessors{"multiprocessors", {}};
  const std::int64_t all = gpu.multiprocessors;
  for (const std::int64_t count : {1, 8, 32, 64}) {
    if (count < all && bodies <= 256 * count) multiprocessors.values.emplace_back(count);
  }
  multiprocessors.values.emplace_back(all);
  proposal.offer(multiprocessors, one_block ? 1 : all,
                 one_block ? "one thread block holds all the work, and needs no grid barrier"
                           : "a block step is dealt out over the whole card, whatever its size");

  proposal.offer(
      {"waves", numbers({2, 8, 16})}, std::int64_t{16},
      "each target's sources are split until every warp has about so many shares, which bounds "
      "the wait for the last one");
  proposal.offer(
      {"group_from", tune::doublings(1, 8)}, std::int64_t{2},
      "with so many targets for each warp, a warp takes several at once and reads each source "
      "once for them all");
  proposal.offer({"launch", {"persistent", "graph"}}, "persistent",
                 "three grid barriers cost less than four launches");
  if (workload.ranks > 1) {
    proposal.offer(
        {"pooled_pairs", numbers({1 << 23, 1 << 25, 1 << 27}), true}, std::int64_t{1} << 25,
        "one card sums fewer pairs in less time than the ranks take to pool their forces");
  }
  return proposal;
}

}  // namespace warpstep::cluster
