#include "md/ranks/cuts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "warpstep/error.hpp"

namespace warpstep::md::ranks {
namespace {

constexpr std::uint64_t frame_end = std::uint64_t{1} << 32;

struct Extent {
  std::uint64_t low = 0, end = frame_end;
};

/// Gives each cut the ends of its branch, and keeps it between them.
void set_ends(std::vector<Cut>& cuts, Branch branch, std::array<Extent, 3> extents = {}) {
  if (branch.is_leaf()) return;
  Cut& cut = cuts[branch.middle()];
  const auto [low, end] = extents[cut.axis];
  cut = {cut.axis, low, std::clamp(cut.at, low, end), end};
  for (const bool upper : {false, true}) {
    extents[cut.axis] = upper ? Extent{cut.at, end} : Extent{low, cut.at};
    set_ends(cuts, branch.side(upper), extents);
  }
}

double lower_share(Branch branch) {
  return static_cast<double>(branch.middle() - branch.first) / (branch.end - branch.first);
}

void cut_sample(std::vector<Cut>& cuts, Branch branch, std::span<Spot> sample, const Box& frame) {
  if (branch.is_leaf() || sample.empty()) return;
  const auto quantile = [&](int axis, double share) {
    const auto place = sample.begin() + static_cast<std::ptrdiff_t>(share * sample.size());
    std::ranges::nth_element(sample, place, {}, [axis](const Spot& spot) { return spot[axis]; });
    return (*place)[axis];
  };
  // Between these quantiles, a slab's vapour does not count.
  std::array<double, 3> spreads{};
  for (int axis = 0; axis < frame.dimensions; ++axis) {
    spreads[axis] = frame.width(axis) * (quantile(axis, 0.9) - quantile(axis, 0.1));
  }
  Cut& cut = cuts[branch.middle()];
  cut.axis = static_cast<int>(std::ranges::max_element(spreads) - spreads.begin());
  cut.at = quantile(cut.axis, lower_share(branch));
  const std::size_t lower = std::partition(sample.begin(), sample.end(),
                                           [&](auto& spot) { return !cut.is_below(spot); }) -
                            sample.begin();
  cut_sample(cuts, branch.side(false), sample.first(lower), frame);
  cut_sample(cuts, branch.side(true), sample.subspan(lower), frame);
}

/// Finds where one level of branches is to be cut, a byte at a time. `homes` says which of them
/// each spot is in, and is past their end for none.
void balance_level(std::vector<Cut>& cuts, const std::vector<Branch>& level,
                   std::span<const Spot> sample, const std::vector<std::size_t>& homes,
                   std::int64_t weight, parallel::Communicator& ranks) {
  constexpr std::size_t bins = 256;
  std::vector<std::uint64_t> found(level.size());
  std::vector<double> wanted(level.size());
  for (int shift = 24; shift >= 0; shift -= 8) {
    std::vector<std::int64_t> weights(level.size() * bins);
    for (std::size_t spot = 0; spot < sample.size(); ++spot) {
      const std::size_t home = homes[spot];
      if (home >= level.size()) continue;
      const std::uint64_t bin =
          (sample[spot][cuts[level[home].middle()].axis] - found[home]) >> shift;
      if (bin < bins) weights[home * bins + bin] += weight;
    }
    ranks.reduce(weights, parallel::Reduction::sum);
    for (std::size_t home = 0; home < level.size(); ++home) {
      const std::int64_t* own = &weights[home * bins];
      if (shift == 24)
        wanted[home] = lower_share(level[home]) * std::accumulate(own, own + bins, 0.0);
      std::size_t bin = 0;
      for (; bin + 1 < bins && own[bin] <= wanted[home]; ++bin) wanted[home] -= own[bin];
      found[home] += std::uint64_t{bin} << shift;
    }
  }
  for (std::size_t home = 0; home < level.size(); ++home)
    cuts[level[home].middle()].at = found[home];
}

}  // namespace

std::vector<Cut> first_cuts(const State& state, int ranks) {
  const std::size_t size = std::min<std::size_t>(state.size(), std::size_t{8192} * ranks);
  std::vector<Spot> sample(size);
  for (std::size_t number = 0; number < size; ++number) {
    sample[number] = spot_of(state.coordinates[sampled(number, size, state.size())]);
  }
  std::vector<Cut> cuts(ranks);
  cut_sample(cuts, {0, ranks}, sample, state.frame);
  set_ends(cuts, {0, ranks});
  return cuts;
}

void balance(std::vector<Cut>& cuts, std::span<const Spot> sample, std::int64_t weight,
             parallel::Communicator& ranks) {
  std::vector<std::size_t> homes(sample.size());
  for (std::vector<Branch> level = {{0, ranks.size()}}; !level.empty();) {
    balance_level(cuts, level, sample, homes, weight, ranks);
    std::vector<Branch> next;
    std::vector<std::array<std::size_t, 2>> children(level.size(), {cuts.size(), cuts.size()});
    for (std::size_t home = 0; home < level.size(); ++home) {
      for (const bool upper : {false, true}) {
        if (level[home].side(upper).is_leaf()) continue;
        children[home][upper] = next.size();
        next.push_back(level[home].side(upper));
      }
    }
    for (std::size_t spot = 0; spot < sample.size(); ++spot) {
      std::size_t& home = homes[spot];
      if (home < level.size())
        home = children[home][cuts[level[home].middle()].is_below(sample[spot])];
    }
    level = std::move(next);
  }
  set_ends(cuts, {0, ranks.size()});
}

void check_room_for(int ranks, const State& state, double max_cutoff) {
  double most = 1;
  for (int axis = 0; axis < state.frame.dimensions; ++axis) {
    most *= std::floor(state.frame.width(axis) / max_cutoff);
  }
  if (ranks <= most) return;
  throw InputError(
      fmt::format("On {} ranks, a domain would be thinner than the cutoff of {:g}. This box fits "
                  "at most {:.0f} ranks: start no more, or use a larger system.",
                  ranks, max_cutoff * state.units.length, most));
}

}  // namespace warpstep::md::ranks
