#pragma once

#include <cstdint>
#include <vector>

#include "md/census.hpp"
#include "md/cuda/list_views.hpp"
#include "md/engine.hpp"

namespace warpstep::md::cuda {

/// Which particles share a `Tier`, and the tables of cutoffs that `NeighborList` describes. Sizes
/// that differ little make one tier.
struct Tiering {
  Tiering(const State& state, const PairTable& pairs);
  /// One tier, for a rank, which never sees all the particles.
  Tiering(const PairTable& pairs, const Workload& workload);

  struct Members {
    std::uint32_t count = 0;
    float cell_cutoff = 0, longest_cutoff = 0;
    CutoffMoments mean{};     ///< Of its particles' cutoffs with all others.
    CutoffMoments longest{};  ///< The same, for those with the longest lists.

    bool operator==(const Members&) const = default;
  };

  std::vector<Members> tiers;
  CutoffMoments mean;  ///< Over all pairs.
  std::vector<std::uint8_t> tier_of;
  std::vector<Cutoff> pair_cutoffs, tier_cutoffs;
  int types;
  bool sized;
  double max_cutoff;

  bool operator==(const Tiering&) const = default;
};

}  // namespace warpstep::md::cuda
