#include "md/cuda/list_store.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "md/cuda/cell_layout.hpp"
#include "md/workload.hpp"

namespace warpstep::md::cuda {
namespace {

std::size_t max_table_cells(std::size_t particles) {
  return particles + std::size_t{max_tiers} * max_cells(0);
}

/// With more, searching around each would rival the rebuild that it puts off.
std::size_t most_strays(std::size_t particles) { return particles / 16 + 32; }

/// Lanes in proportion to the length of the lists, so that all take about as long.
std::uint32_t scaled_bits(std::uint32_t bits, double length_over_mean) {
  return static_cast<std::uint32_t>(
      std::clamp(bits + std::round(std::log2(length_over_mean)), 0.0, 5.0));
}

template <class T>
void replace(gpu::Queue& queue, gpu::Buffer<T>& buffer, const std::vector<T>& values) {
  buffer.reserve(queue, values.size());
  buffer.upload(queue, values);
}

}  // namespace

ListStore::ListStore(gpu::Queue& queue, const Setting& setting, Tiering tiering)
    : workload_(setting.workload),
      reaches_(setting.pairs.reaches),
      tiering_(std::move(tiering)),
      longest_(queue, max_tiers),
      chunk_counts_(queue, CellTable::max_chunks) {
  crowding_.fill(1);
  reserve(queue, setting.state.size());
  upload_tiering(queue);
}

void ListStore::reserve(gpu::Queue& queue, std::size_t particles) {
  counts_.reserve(queue, particles);
  strays_.reserve(queue, most_strays(particles));
  cell_counts_.reserve(queue, max_table_cells(particles));
  cell_starts_.reserve(queue, max_table_cells(particles) + 1);
  marks_.reserve(queue, particles + CellTable::overrun);
  places_.reserve(queue, particles);
}

void ListStore::resize(gpu::Queue& queue, std::uint32_t particles) {
  resized_ = true;
  workload_.particles = particles;
  if (particles >= counts_.size()) reserve(queue, with_headroom(particles));
}

NeighborList ListStore::lay_out(gpu::Queue& queue, const ListPlan& plan,
                                const ExclusionList& exclusions) {
  const bool listed = plan.method != ListMethod::none || exclusions.any();
  const bool uniform = tiering_.pair_cutoffs.empty();
  NeighborList list{};
  list.method = listed && plan.method == ListMethod::none ? ListMethod::all_pairs : plan.method;
  list.deforms = workload_.deforms;
  list.key = ++last_key_;
  list.max_cutoff = tiering_.max_cutoff;
  list.wanted_skin = plan.skin / workload_.length_unit;
  list.types = tiering_.types;
  list.pair_cutoffs = uniform ? nullptr : pair_cutoffs_.data();
  list.tier_cutoffs = uniform ? nullptr : tier_cutoffs_.data();
  list.sized = tiering_.sized;
  list.tier_of = tiering_.tier_of.empty() ? nullptr : tier_of_.data();
  list.exclusions = exclusions;
  list.counts = counts_.data();
  list.longest = longest_.data();
  list.table.counts = cell_counts_.data();
  list.table.chunk_counts = chunk_counts_.data();
  list.table.starts = cell_starts_.data();
  list.table.places = places_.data();
  list.table.marks = marks_.data();

  const Edges frame = edges_of(workload_.frame);
  const double skin = fitted_skin(list.wanted_skin, frame, list.max_cutoff);
  const auto particles = static_cast<std::uint32_t>(workload_.particles);
  // With no list, anchors are still needed to count images.
  const double leash = listed ? skin / 2 : smallest_width(frame) / 4;
  list.stale2 = static_cast<float>(leash * leash);
  if (plan.audits && list.method == ListMethod::binned && !list.deforms) {
    list.audit = {.most_strays = static_cast<std::uint32_t>(strays_.size()),
                  .longest_travel = static_cast<float>(std::min(skin, smallest_width(frame) / 4)),
                  .strays = strays_.data()};
  }
  const int bits = workload_.precision == Precision::mixed ? fixed_bits<float> : fixed_bits<double>;
  if (!listed) {
    list.tier_count = 1;
    list.tiers[0].count = particles;
    list.tiers[0].lane_bits = plan.lane_bits;
    fit_to_frame(list, frame, bits);
    return list;
  }

  list.tier_count = static_cast<int>(tiering_.tiers.size());
  std::uint32_t begin = 0;
  for (std::size_t number = 0; number < tiering_.tiers.size(); ++number) {
    const Tiering::Members& members = tiering_.tiers[number];
    const double length = (expected_neighbors(workload_, members.mean, skin) + 1) /
                          (expected_neighbors(workload_, tiering_.mean, skin) + 1);
    const double longest = std::clamp(crowding_[number] * usual_longest(number, skin), 1.0,
                                      std::max(1.0, 1.0 * particles));
    Tier& tier = list.tiers[number];
    tier.count = list.tier_count == 1 ? particles : members.count;
    tier.begin = std::exchange(begin, begin + tier.count);
    tier.lane_bits = scaled_bits(plan.lane_bits, length);
    tier.build_bits = scaled_bits(plan.build_bits, length);
    tier.rounds = static_cast<std::uint32_t>(std::ceil(longest / (4U << tier.lane_bits)));
    tier.cell_cutoff = members.cell_cutoff;
    tier.longest_cutoff = members.longest_cutoff;
  }
  if (const std::size_t needed = 4 * list.quads(); needed > entries_.size()) {
    entries_.reserve(queue, resized_ ? with_headroom(needed) : needed);
  }
  std::uint32_t* entries = entries_.data();
  for (Tier& tier : list.tiers) tier.entries = std::exchange(entries, entries + 4 * tier.quads());
  fit_to_frame(list, frame, bits);
  return list;
}

void ListStore::learn_overflow(gpu::Queue& queue, const ListClock& list) {
  const std::vector<std::uint32_t> longest = longest_.download(queue, max_tiers);
  longest_.zero(queue);
  // As `lay_out` reckons it, even if the frame has since deformed.
  const double skin = fitted_skin(list.wanted_skin, workload_.frame, tiering_.max_cutoff);
  for (std::size_t tier = 0; tier < tiering_.tiers.size(); ++tier) {
    crowding_[tier] = std::max(crowding_[tier], 1.15 * longest[tier] / usual_longest(tier, skin));
  }
}

bool ListStore::retarget(gpu::Queue& queue, const Setting& setting) {
  if (!setting.pairs.sized && reaches_ == setting.pairs.reaches) return false;
  reaches_ = setting.pairs.reaches;
  return retarget(queue, Tiering(setting.state, setting.pairs));
}

bool ListStore::retarget(gpu::Queue& queue, Tiering tiering) {
  if (tiering == tiering_) return false;
  tiering_ = std::move(tiering);
  upload_tiering(queue);
  return true;
}

std::size_t ListStore::bytes() const {
  return entries_.bytes() + counts_.bytes() + cell_counts_.bytes() + chunk_counts_.bytes() +
         cell_starts_.bytes() + marks_.bytes() + places_.bytes() + tier_of_.bytes() +
         strays_.bytes();
}

double ListStore::least_bytes(const Workload& workload) {
  return 4 * static_cast<double>(workload.particles) * expected_neighbors(workload, 0.0);
}

void ListStore::upload_tiering(gpu::Queue& queue) {
  replace(queue, pair_cutoffs_, tiering_.pair_cutoffs);
  replace(queue, tier_cutoffs_, tiering_.tier_cutoffs);
  replace(queue, tier_of_, tiering_.tier_of);
}

/// The longest list among millions in a liquid or a gas of this density.
double ListStore::usual_longest(std::size_t tier, double skin) const {
  const double mean = expected_neighbors(workload_, tiering_.tiers[tier].longest, skin);
  return mean + 2.5 * std::sqrt(mean) + 8;
}

}  // namespace warpstep::md::cuda
