#include "md/swaps.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/configuration.hpp"
#include "md/exclusions.hpp"
#include "md/externals.hpp"
#include "md/frame.hpp"
#include "md/physics.hpp"
#include "md/roles.hpp"
#include "md/staging.hpp"
#include "md/update.hpp"

namespace warpstep::md {
namespace {

struct Neighbor {
  std::uint32_t id;
  double r2;
};

/// Finds a particle's neighbours when first asked. Cells are folded onto a table no larger than
/// twice the particle count, so distant particles may share one, and fail the range test.
class Neighborhoods {
 public:
  Neighborhoods(const State& state, const ExclusionList& exclusions, double range)
      : state_(state),
        exclusions_(exclusions),
        metric_(make_metric<double>(edges_of(state.frame), 64)),
        range_(range),
        starts_(std::bit_ceil(state.size()) + 1),
        members_(state.size()),
        found_(state.size()) {
    for (int axis = 0; axis < state.frame.dimensions; ++axis) {
      const double fitting = std::floor(state.frame.width(axis) / (1.001 * range));
      cells_[axis] = static_cast<std::uint64_t>(std::clamp(fitting, 1.0, 0x1p20));
    }
    for (std::size_t id = 0; id < state.size(); ++id) starts_[bucket_near(id, {1, 1, 1})] += 1;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::uint32_t id = 0; id < state.size(); ++id) {
      members_[--starts_[bucket_near(id, {1, 1, 1})]] = id;
    }
  }

  /// Valid until the next call.
  std::span<const Neighbor> of(std::uint32_t id) {
    std::optional<std::pair<std::size_t, std::size_t>>& found = found_[id];
    if (!found) {
      const std::size_t begin = neighbors_.size();
      search(id);
      found = {begin, neighbors_.size() - begin};
    }
    return std::span(neighbors_).subspan(found->first, found->second);
  }

 private:
  /// An offset of 1 is the particle's own cell.
  [[nodiscard]] std::size_t bucket_near(std::size_t id, const Vec3<std::uint64_t>& offset) const {
    std::uint64_t cell = 0;
    for (int axis = 2; axis >= 0; --axis) {
      const std::uint64_t cells = cells_[axis];
      const std::uint64_t home =
          (static_cast<std::uint64_t>(state_.coordinates[id][axis]) >> 32) * cells >> 32;
      const std::uint64_t shifted = home + offset[axis];
      cell = cell * cells + (shifted == 0 ? cells - 1 : shifted > cells ? 0 : shifted - 1);
    }
    return cell & (starts_.size() - 2);
  }

  void search(std::uint32_t id) {
    std::array<std::size_t, 27> buckets{};
    for (std::uint64_t each = 0; each < buckets.size(); ++each) {
      buckets[each] = bucket_near(id, {each % 3, each / 3 % 3, each / 9});
    }
    std::ranges::sort(buckets);
    const Vec3<std::int64_t> here = state_.coordinates[id];
    for (const std::size_t bucket :
         std::span(buckets.begin(), std::unique(buckets.begin(), buckets.end()))) {
      for (std::uint32_t place = starts_[bucket]; place < starts_[bucket + 1]; ++place) {
        const std::uint32_t other = members_[place];
        const Vec3d apart = update::separation(metric_, here, state_.coordinates[other]);
        const double r2 = dot(apart, apart);
        if (r2 < range_ * range_ && other != id && !exclusions_.excludes(id, other)) {
          neighbors_.push_back({other, r2});
        }
      }
    }
  }

  const State& state_;
  ExclusionList exclusions_;
  Triangular<double> metric_;
  double range_;
  Vec3<std::uint64_t> cells_{1, 1, 1};
  std::vector<std::uint32_t> starts_, members_;
  std::vector<std::optional<std::pair<std::size_t, std::size_t>>> found_;
  std::vector<Neighbor> neighbors_;
};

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
        reaches_(pairs.reaches),
        pairs_(pairs.view<double>(shelf_)),
        externals_(external_terms<double>(interactions, state, shelf_)),
        neighborhoods_(state, list_exclusions(stage.exclusions, structure, state.size(), shelf_),
                       pairs.max_cutoff) {}

  double of(std::uint32_t id) {
    const auto type = static_cast<int>(state_.types[id]);
    const double diameter = state_.diameters[id];
    double energy = 0;
    for (const auto [other, r2] : neighborhoods_.of(id)) {
      const auto other_type = static_cast<int>(state_.types[other]);
      const double other_diameter = state_.diameters[other];
      const Reach& reach = reaches_[type * pairs_.types + other_type];
      const double range = reach.base + reach.per_diameter * (diameter + other_diameter) / 2;
      if (r2 > range * range) continue;
      energy +=
          physics::sum_of_layers(pairs_, r2, type, other_type, diameter, other_diameter).energy;
    }
    if (!externals_.any()) return energy;
    const Vec3d fractions = 0x1p-64 * vec_cast<double>(state_.coordinates[id]);
    const Whereabouts<double> where{
        .position = state_.frame_centre + state_.frame.to_position(fractions),
        .unwrapped = {},
        .from_site = {},
        .groups = state_.groups.empty() ? 0 : state_.groups[id],
        .mass = 0,
        .diameter = diameter};
    for_each_external(externals_, where,
                      [&](int /*wall*/, const Vec3d& /*force*/, double term) { energy += term; });
    return energy;
  }

 private:
  const State& state_;
  const std::vector<Reach>& reaches_;
  HostShelf shelf_;
  PairView<double> pairs_;
  ExternalTerms<double> externals_;
  Neighborhoods neighborhoods_;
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
