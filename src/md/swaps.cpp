#include "md/swaps.hpp"

#include <cmath>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/configuration.hpp"
#include "md/externals.hpp"
#include "md/host_pairs.hpp"
#include "md/roles.hpp"
#include "md/staging.hpp"

namespace warpstep::md {
namespace {

std::vector<std::uint32_t> swappable(const State& state, const Stage& stage) {
  std::vector<bool> sized(max_types);
  for (const PairInteraction& pair : stage.interactions.pairs) {
    if (pair.sizing != Sizing::none) sized[pair.first_type] = sized[pair.second_type] = true;
  }
  std::vector<std::uint32_t> ids;
  for (std::uint32_t id = 0; id < state.size(); ++id) {
    if (sized[state.types[id]] && part_of(state, stage, id).mobile != 0) ids.push_back(id);
  }
  return ids;
}

/// The part of the energy that one particle's diameter enters.
class SizeEnergy {
 public:
  SizeEnergy(const State& state, const Structure& structure, const Stage& stage,
             const Interactions& interactions, const PairTable& pairs)
      : state_(state),
        pairs_(state, structure, stage.exclusions, pairs),
        externals_(external_terms(external_entries<double>(interactions, state.units), shelf_)),
        found_(state.size()) {}

  double of(std::uint32_t id) {
    double energy = 0;
    for (const auto [other, r2] : neighbors_of(id)) energy += pairs_.energy(id, other, r2);
    if (!externals_.any()) return energy;
    const Vec3d fractions = 0x1p-64 * vec_cast<double>(state_.coordinates[id]);
    const Whereabouts<double> where{
        .position = state_.frame_centre + state_.frame.to_position(fractions),
        .unwrapped = {},
        .from_site = {},
        .groups = state_.groups.empty() ? 0 : state_.groups[id],
        .mass = 0,
        .diameter = state_.diameters[id]};
    for_each_external(externals_, where,
                      [&](int /*wall*/, const Vec3d& /*force*/, double term) { energy += term; });
    return energy;
  }

 private:
  struct Neighbor {
    std::uint32_t id;
    double r2;
  };

  /// They are found when first asked for. Valid until the next call.
  std::span<const Neighbor> neighbors_of(std::uint32_t id) {
    std::optional<std::pair<std::size_t, std::size_t>>& found = found_[id];
    if (!found) {
      const std::size_t begin = neighbors_.size();
      pairs_.for_each_neighbor(id, [&](std::uint32_t other, double r2) {
        neighbors_.push_back({other, r2});
      });
      found = {begin, neighbors_.size() - begin};
    }
    return std::span(neighbors_).subspan(found->first, found->second);
  }

  const State& state_;
  HostPairs pairs_;
  HostShelf shelf_;
  ExternalTerms<double> externals_;
  std::vector<std::optional<std::pair<std::size_t, std::size_t>>> found_;
  std::vector<Neighbor> neighbors_;
};

}  // namespace

void swap_diameters(State& state, const Structure& structure, const Stage& stage,
                    const Interactions& interactions, const PairTable& pairs) {
  const std::vector<std::uint32_t> ids = swappable(state, stage);
  if (!stage.swaps || ids.size() < 2) return;
  const double temperature =
      stage.bath.temperature.at(progress_at(state, stage, state.step)) / state.units.energy();
  const double max_difference = stage.swaps->max_difference.value_or(HUGE_VAL) / state.units.length;
  const RandomStream stream(stage.seed, Purpose::diameter_swaps);
  SizeEnergy energy(state, structure, stage, interactions, pairs);

  state.swaps_tried += stage.swaps->attempts;
  for (std::int64_t attempt = 0; attempt < stage.swaps->attempts; ++attempt) {
    const RandomBits bits = stream.bits(state.step, static_cast<std::uint32_t>(attempt),
                                        static_cast<std::uint32_t>(attempt >> 32));
    const std::size_t place = bits[0] * ids.size() >> 32;
    const std::size_t further = 1 + (bits[1] * (ids.size() - 1) >> 32);
    const std::uint32_t first = ids[place], second = ids[(place + further) % ids.size()];
    double &one = state.diameters[first], &other = state.diameters[second];
    if (std::abs(one - other) > max_difference) continue;

    // Their own pair is counted twice, but a swap does not change it.
    const double before = energy.of(first) + energy.of(second);
    std::swap(one, other);
    const double change = energy.of(first) + energy.of(second) - before;
    if (change <= -temperature * std::log((bits[2] + 0.5) * 0x1p-32)) {
      state.swaps_made += 1;
    } else {
      std::swap(one, other);
    }
  }
}

}  // namespace warpstep::md
