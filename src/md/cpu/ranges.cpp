#include "md/cpu/ranges.hpp"

#include <algorithm>
#include <cmath>

namespace warpstep::md::cpu {
namespace {

bool meet(const Reach& reach) { return reach.base != 0 || reach.per_diameter != 0; }

bool all_alike(const std::vector<Reach>& reaches) {
  return std::ranges::all_of(reaches, [&](const Reach& reach) { return reach == reaches[0]; });
}

Reach longest(const std::vector<Reach>& reaches) {
  Reach all{};
  for (const Reach& reach : reaches) {
    if (!meet(reach)) continue;
    all = {meet(all) ? std::max(all.base, reach.base) : reach.base,
           std::max(all.per_diameter, reach.per_diameter)};
  }
  return all;
}

/// A share for each type, such that any two add up to their pair's reach or more. What a pair of
/// unlike types lacks goes to the rarer.
std::vector<Reach> shares_of_reach(const PairTable& table, const std::vector<std::size_t>& counts) {
  const std::size_t types = counts.size();
  std::vector<Reach> shares(types);
  for (std::size_t type = 0; type < types; ++type) {
    shares[type].base = table.reaches[type * types + type].base / 2;
  }
  for (std::size_t type = 0; type < types; ++type) {
    for (std::size_t other = 0; other < types; ++other) {
      const Reach& reach = table.reaches[type * types + other];
      if (!meet(reach)) continue;
      shares[type].per_diameter = std::max(shares[type].per_diameter, reach.per_diameter / 2);
      shares[counts[type] < counts[other] ? type : other].base +=
          std::max(reach.base - shares[type].base - shares[other].base, 0.0);
    }
  }
  return shares;
}

}  // namespace

template <class Real>
PairRanges<Real>::PairRanges(const std::vector<Reach>& reaches, double skin,
                             std::size_t most_entries)
    : sized(longest(reaches).per_diameter > 0),
      entries(reaches.size() > most_entries || all_alike(reaches) ? 1 : reaches.size()) {
  for (const Reach& reach : entries == 1 ? std::vector(max_lanes, longest(reaches)) : reaches) {
    const double fixed =
        meet(reach) ? reach.base + skin + (std::abs(reach.base) + skin) * range_margin : 0.0;
    base.push_back(static_cast<Real>(sized ? fixed : fixed * fixed));
    slope.push_back(static_cast<Real>(reach.per_diameter / 2 * (1 + range_margin)));
  }
  base.resize(std::max(base.size(), max_lanes));
  slope.resize(base.size());
}

template <class Real>
Extents<Real>::Extents(const PairTable& table, const Particles<Real>& particles)
    : usual(table.max_cutoff) {
  if (particles.count() == 0 || (!table.sized && all_alike(table.reaches))) return;
  std::vector<std::size_t> counts(table.types);
  particles.for_each([&](std::size_t index) { ++counts[particles.types[index]]; });
  const std::vector<Reach> shares = shares_of_reach(table, counts);
  std::vector<double> radii;
  particles.for_each([&](std::size_t index) {
    const Reach& share = shares[particles.types[index]];
    radii.push_back(share.base +
                    (table.sized ? share.per_diameter * particles.diameters[index] : 0));
  });

  // A cluster is as large as the largest of its four.
  std::vector<double> ranked = radii;
  const auto quartile = ranked.begin() + static_cast<std::ptrdiff_t>(ranked.size() * 3 / 4);
  std::ranges::nth_element(ranked, quartile);
  usual = std::clamp(2 * *quartile, table.max_cutoff / 64, table.max_cutoff);
  if (usual == table.max_cutoff || 2 * std::ranges::max(radii) <= usual) return;
  overhangs.resize(particles.ghosts.end);
  auto radius = radii.begin();
  particles.for_each([&](std::size_t index) {
    overhangs[index] = static_cast<Real>(std::max(*radius++ - usual / 2, 0.0) * (1 + range_margin));
  });
}

template struct PairRanges<float>;
template struct PairRanges<double>;
template struct Extents<float>;
template struct Extents<double>;

}  // namespace warpstep::md::cpu
