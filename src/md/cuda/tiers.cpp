#include "md/cuda/tiers.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

namespace warpstep::md::cuda {
namespace {

constexpr Cutoff never{-std::numeric_limits<float>::infinity(), 0};

/// With one of the two diameters already counted.
Cutoff to_cutoff(const Reach& reach, double diameter) {
  if (reach.base == 0 && reach.per_diameter == 0) return never;
  return {static_cast<float>(reach.base + reach.per_diameter * diameter / 2),
          static_cast<float>(reach.per_diameter / 2)};
}

/// Each kind's tier. A kind's size is its cutoff with its like, which sets its cells, or with the
/// mean partner, which sets the length of its lists.
std::vector<std::size_t> rank_kinds(const Census& census, int dimensions) {
  std::vector<double> sizes;
  for (const Kind& kind : census.kinds()) {
    sizes.push_back(std::max(census.cutoff(kind, kind),
                             std::pow(kind.cutoffs.means[dimensions], 1.0 / dimensions)));
  }
  std::vector<double> ascending = sizes;
  std::ranges::sort(ascending);

  // A tier costs every particle a few more rows to search, and spares its own lists of unequal
  // length. This ratio is four in volume.
  std::vector<double> smallest;
  for (double ratio = 1.6; smallest.empty() || smallest.size() > max_tiers; ratio *= 1.25) {
    smallest.assign(1, ascending.empty() ? 0.0 : ascending.front());
    for (const double size : ascending) {
      if (size > ratio * smallest.back()) smallest.push_back(size);
    }
  }
  std::vector<std::size_t> ranks(sizes.size());
  std::ranges::transform(sizes, ranks.begin(), [&](double size) {
    return static_cast<std::size_t>(smallest.end() - std::ranges::upper_bound(smallest, size));
  });
  return ranks;
}

bool has_one_cutoff(const PairTable& pairs) {
  return pairs.form == PairForm::single ||
         std::ranges::all_of(pairs.reaches, [&](const Reach& reach) {
           return reach.base == pairs.max_cutoff && reach.per_diameter == 0;
         });
}

}  // namespace

Tiering::Tiering(const PairTable& pairs, const Workload& workload)
    : tiers{{.cell_cutoff = static_cast<float>(std::min(workload.usual_cutoff, pairs.max_cutoff)),
             .longest_cutoff = static_cast<float>(pairs.max_cutoff),
             .mean = workload.cutoffs,
             .longest = workload.cutoffs}},
      mean(workload.cutoffs),
      types(pairs.types),
      sized(pairs.sized),
      max_cutoff(pairs.max_cutoff) {
  if (has_one_cutoff(pairs)) return;
  for (const Reach& reach : pairs.reaches) pair_cutoffs.push_back(to_cutoff(reach, 0));
  tier_cutoffs.assign(types, {static_cast<float>(max_cutoff), 0});
}

Tiering::Tiering(const State& state, const PairTable& pairs)
    : types(pairs.types),
      sized(pairs.sized && !state.diameters.empty()),
      max_cutoff(pairs.max_cutoff) {
  const Census census(state, pairs);
  const std::vector<Kind>& kinds = census.kinds();
  const int dimensions = state.frame.dimensions;
  mean = census.cutoffs();
  const bool uniform = has_one_cutoff(pairs);
  const std::vector<std::size_t> ranks =
      uniform ? std::vector<std::size_t>(kinds.size()) : rank_kinds(census, dimensions);
  tiers.resize(ranks.empty() ? 1 : std::ranges::max(ranks) + 1);

  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    tiers[ranks[kind]].count += static_cast<std::uint32_t>(kinds[kind].count);
  }
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    Members& tier = tiers[ranks[kind]];
    const CutoffMoments& cutoffs = kinds[kind].cutoffs;
    tier.mean.add(cutoffs, static_cast<double>(kinds[kind].count) / tier.count);
    if (cutoffs.means[dimensions] > tier.longest.means[dimensions]) tier.longest = cutoffs;
    for (std::size_t other = 0; other < kinds.size(); ++other) {
      const auto cutoff = static_cast<float>(census.cutoff(kinds[kind], kinds[other]));
      tier.longest_cutoff = std::max(tier.longest_cutoff, cutoff);
      // Larger particles are few, and can afford to search more cells.
      if (ranks[other] >= ranks[kind]) tier.cell_cutoff = std::max(tier.cell_cutoff, cutoff);
    }
  }
  for (Members& tier : tiers) {
    if (tier.cell_cutoff == 0) tier.cell_cutoff = tier.longest_cutoff / 2;
  }
  if (uniform) return;

  for (const Reach& reach : pairs.reaches) pair_cutoffs.push_back(to_cutoff(reach, 0));
  tier_cutoffs.assign(types * tiers.size(), never);
  for (int type = 0; type < types; ++type) {
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
      const Cutoff cutoff =
          to_cutoff(census.reach(type, kinds[kind].type), kinds[kind].largest_diameter);
      Cutoff& bound = tier_cutoffs[type * tiers.size() + ranks[kind]];
      bound = {std::max(bound.base, cutoff.base),
               std::max(bound.per_diameter, cutoff.per_diameter)};
    }
  }
  if (tiers.size() == 1) return;
  tier_of.resize(state.size());
  for (std::size_t id = 0; id < state.size(); ++id) {
    tier_of[id] = static_cast<std::uint8_t>(ranks[census.kind_of(id)]);
  }
}

}  // namespace warpstep::md::cuda
