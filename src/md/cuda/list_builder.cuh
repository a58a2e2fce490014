#pragma once

#include <cstdint>

#include "md/cuda/list_search.cuh"

/// The second half of building a list, whose layout is described with `Tier`: the true test of what
/// the search has queued. A warp's lanes differ much in how many they find in one row of cells, and
/// little in how many they find in all, so the queue keeps them all busy.
namespace warpstep::md::cuda {

/// The sorted particles.
template <class Real>
struct Candidates {
  const Point<Real>* points;
  const Identity* identities;
  const Real* diameters;  ///< Null unless a cutoff follows them.

  [[nodiscard]] __device__ float diameter(std::uint32_t particle) const {
    return diameters != nullptr ? static_cast<float>(in_global(diameters)[particle]) : 0.0F;
  }
  [[nodiscard]] __device__ std::uint32_t id(std::uint32_t particle) const {
    return in_global(identities)[particle].id;
  }
};

/// Writes one particle's list. The whole warp calls each member together. Scattered stores are
/// dear, so a thread that has a particle `alone` gathers four entries into each.
template <bool alone>
class ListWriter {
 public:
  __device__ ListWriter(const Tier& tier, const Seat& seat)
      : round_bits_(2 + tier.lane_bits),
        capacity_(tier.capacity()),
        lanes_(~0U >> (warp_size - (1U << seat.lane_bits)) << (warp_lane() - seat.lane)) {
    const std::uint32_t within = seat.particle - tier.begin, tile_bits = 5 - tier.lane_bits;
    entries_ = in_global(
        reinterpret_cast<std::uint32_t*>(tile_quads(tier, within >> tile_bits) +
                                         ((within & ((1U << tile_bits) - 1)) << tier.lane_bits)));
  }

  __device__ void append(bool wanted, std::uint32_t index) {
    if constexpr (alone) {
      if (wanted) last_four_ = {last_four_.y, last_four_.z, last_four_.w, index};
      auto* quad = reinterpret_cast<uint4*>(entry_at(count_ & ~3U));
      if (wanted & (count_ % 4 == 3) & (count_ < capacity_)) *quad = last_four_;
      count_ += wanted;
    } else {
      const std::uint32_t votes = __ballot_sync(whole_warp, wanted) & lanes_;
      const std::uint32_t position = count_ + __popc(votes & ((1U << warp_lane()) - 1));
      std::uint32_t* entry = entry_at(position);
      if (wanted & (position < capacity_)) *entry = index;
      count_ += __popc(votes);
    }
  }

  /// Pads the last quad, and reports how long a list that did not fit would have been.
  __device__ void finish(const NeighborList& list, const Seat& seat) {
    if (seat.leads()) {
      list.counts[seat.particle] = min(count_, capacity_);
      if (count_ > capacity_) atomicMax(&list.longest[seat.tier], count_);
    }
#pragma unroll 1
    for (int entry = 0; entry < 3; ++entry)
      append(seat.lane == 0 && count_ % 4 != 0, seat.particle);
  }

 private:
  /// Between two rounds of a particle's entries stand those of the rest of its tile.
  __device__ std::uint32_t* entry_at(std::uint32_t position) const {
    return entries_ +
           (position + (position >> round_bits_) * (4 * warp_size - (1U << round_bits_)));
  }

  std::uint32_t* entries_;
  std::uint32_t round_bits_, capacity_;
  std::uint32_t lanes_;  ///< Those that share the particle, as a mask.
  std::uint32_t count_ = 0;
  uint4 last_four_{};
};

/// Refuses the pairs that are beyond their own cutoff, or excluded.
template <class Real>
class PairFilter {
 public:
  __device__ PairFilter(const NeighborList& list, const Candidates<Real>& candidates,
                        std::uint32_t particle, int type)
      : exclusions_(list.exclusions),
        candidates_(candidates),
        cutoffs_(list.pair_cutoffs != nullptr ? list.pair_cutoffs + type * list.types : nullptr),
        skin_(static_cast<float>(list.skin)),
        diameter_(candidates.diameter(particle)),
        span_(exclusions_.span),
        id_(span_ > 0 ? candidates.id(particle) : 0) {}

  __device__ bool admits(std::uint32_t other, int type, float r2) const {
    if (cutoffs_ != nullptr) {
      const Cutoff cutoff = in_global(cutoffs_)[type];
      const float diameters = diameter_ + candidates_.diameter(other);
      const float range = range_of(fmaf(cutoff.per_diameter, diameters, cutoff.base), skin_);
      if (r2 > range * fabsf(range)) return false;
    }
    return span_ == 0 || !exclusions_.excludes(id_, candidates_.id(other));
  }

 private:
  const ExclusionList& exclusions_;
  const Candidates<Real> candidates_;
  const Cutoff* cutoffs_;
  float skin_, diameter_;
  std::uint32_t span_, id_;
};

/// Calls `visit(within the longest range, index, type, r2)` for each candidate, and goes on with
/// `false` until the whole warp is through.
template <class Real, class Visit>
__device__ void for_each_queued(Queue& queue, const NeighborList& list, const Point<Real>* points,
                                std::uint32_t particle, const Point<Real>& self, Visit visit) {
  const Triangular<float> metric = list.metric;
  const float longest =
      range_of(static_cast<float>(list.max_cutoff), static_cast<float>(list.skin));
  queue.close(particle);
  std::uint32_t next = queue.pop();
  Point<Real> other = points[next];
#pragma unroll 1
  for (auto left = static_cast<int>(queue.candidates()); __any_sync(whole_warp, left > 0); --left) {
    const float r2 = physics::squared_length(separation<true>(metric, self.at, other.at));
    const std::uint32_t index = next;
    const int type = other.type;
    next = queue.pop();
    other = points[next];
    visit(r2 <= longest * longest && index != particle, index, type, r2);
  }
}

template <bool alone, class Real>
__device__ void build_own_list(const NeighborList& list, const Candidates<Real>& candidates,
                               Seat seat, Sifted (&storage)[Queue::size + 1]) {
  if (alone) seat.lane = seat.lane_bits = 0;
  const Point<Real> self = in_global(candidates.points)[seat.particle];
  Search search(list, seat);
  ListWriter<alone> writer(list.tiers[seat.tier], seat);
  do {
    Queue queue(storage, seat.lane_bits);
    search.fill(queue, list, seat, self, candidates.diameter(seat.particle));
    __syncwarp();
    const Point<Real>* points = in_global(candidates.points);
    if (list.pair_cutoffs == nullptr && !list.exclusions.any()) {
      for_each_queued(
          queue, list, points, seat.particle, self,
          [&](bool near, std::uint32_t index, int, float) { writer.append(near, index); });
    } else {
      const PairFilter<Real> filter(list, candidates, seat.particle, self.type);
      for_each_queued(queue, list, points, seat.particle, self,
                      [&](bool near, std::uint32_t index, int type, float r2) {
                        writer.append(near && filter.admits(index, type, r2), index);
                      });
    }
  } while (!__all_sync(whole_warp, search.done(list)));
  writer.finish(list, seat);
}

template <class Real>
__device__ void build_list(const NeighborList& list, const Candidates<Real>& candidates) {
  Sifted storage[Queue::size + 1];
  for_each_seat<Seating::search>(list, [&](const Seat& seat) {
    if (seat.lane_bits == 0) {
      build_own_list<true>(list, candidates, seat, storage);
    } else {
      build_own_list<false>(list, candidates, seat, storage);
    }
  });
}

}  // namespace warpstep::md::cuda
