#include "md/census.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

namespace warpstep::md {
namespace {

/// Grows by four when a number doubles.
std::uint64_t quarter_octaves(double value) { return std::bit_cast<std::uint64_t>(value) >> 50; }

double at_diameters(const Reach& reach, double first, double second) {
  return std::max(0.0, reach.base + reach.per_diameter * (first + second) / 2);
}

}  // namespace

void CutoffMoments::add(const CutoffMoments& other, double weight) {
  for (std::size_t power = 0; power < means.size(); ++power) {
    means[power] += weight * other.means[power];
  }
}

double CutoffMoments::volume(double skin, int dimensions) const {
  const auto [share, first, second, third] = means;
  if (dimensions == 2) return std::numbers::pi * (second + skin * (2 * first + skin * share));
  return 4 * std::numbers::pi / 3 *
         (third + skin * (3 * second + skin * (3 * first + skin * share)));
}

Census::Census(const State& state, const PairTable& pairs)
    : state_(state),
      pairs_(pairs),
      sized_(pairs.sized && !state.diameters.empty()),
      largest_diameter_(sized_ ? std::ranges::max(state.diameters) : 0.0),
      // The work below is the square of the number of kinds.
      bins_per_type_(sized_ ? std::clamp(1024 / pairs.types, 1, 64) : 1),
      kind_in_bin_(pairs.types * bins_per_type_) {
  std::vector<Kind> bins(kind_in_bin_.size());
  for (std::size_t id = 0; id < state.size(); ++id) {
    Kind& kind = bins[bin_of(id)];
    kind.count += 1;
    if (!sized_) continue;
    kind.mean_diameter += state.diameters[id];
    kind.largest_diameter = std::max(kind.largest_diameter, state.diameters[id]);
  }
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    if (bins[bin].count == 0) continue;
    kind_in_bin_[bin] = kinds_.size();
    Kind& kind = kinds_.emplace_back(bins[bin]);
    kind.type = static_cast<std::uint32_t>(bin / bins_per_type_);
    kind.mean_diameter /= static_cast<double>(kind.count);
  }

  for (Kind& kind : kinds_) {
    for (const Kind& other : kinds_) {
      const double r =
          at_diameters(reach(kind.type, other.type), kind.mean_diameter, other.mean_diameter);
      kind.cutoffs.add({{r > 0 ? 1.0 : 0.0, r, r * r, r * r * r}},
                       static_cast<double>(other.count) / static_cast<double>(state.size()));
    }
  }
}

std::size_t Census::bin_of(std::size_t id) const {
  const std::uint64_t below =
      sized_ ? quarter_octaves(largest_diameter_) - quarter_octaves(state_.diameters[id]) : 0;
  return state_.types[id] * bins_per_type_ + std::min<std::size_t>(below, bins_per_type_ - 1);
}

CutoffMoments Census::cutoffs() const {
  CutoffMoments all;
  for (const Kind& kind : kinds_) {
    all.add(kind.cutoffs, static_cast<double>(kind.count) / static_cast<double>(state_.size()));
  }
  return all;
}

double Census::cutoff(const Kind& first, const Kind& second) const {
  return std::min(pairs_.max_cutoff, at_diameters(reach(first.type, second.type),
                                                  first.largest_diameter, second.largest_diameter));
}

}  // namespace warpstep::md
