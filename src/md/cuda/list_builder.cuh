#pragma once

#include <cstdint>

#include "md/cuda/cells.cuh"
#include "md/cuda/neighbors.cuh"

/// Writing the neighbour list, whose layout is described with `Tier`.
///
/// Four candidates in five are out of range, so they are first sifted by their marks, at three
/// instructions and four bytes each. Those that pass wait in a queue for the true test. A warp's
/// lanes differ much in how many pass from one row, and little in how many pass from all.
namespace warpstep::md::cuda {

/// Covers the rounding of both the range test and the test for staleness.
inline constexpr float rounding_margin = 1 + 1e-5F;

/// Up to 32 candidates of one lane, as quads from the particle `first` on. The highest bit is the
/// first's.
struct alignas(8) Sifted {
  std::uint32_t passed, first;
};

/// The cells along one axis that lie within a range of a point, each once.
struct Window {
  std::uint32_t first = 0, span = 1, cells = 1;

  Window() = default;

  template <class Integer>
  __device__ Window(const CellGrid& grid, int axis, const Vec3<Integer>& at, float range)
      : cells(grid.cells[axis]) {
    const std::uint32_t coordinate = folded(at[axis], grid.folds[axis]);
    const float within_home = static_cast<float>(coordinate * cells) * 0x1p-32F;
    // The slack covers the bits that `folded` drops.
    const float reach =
        fminf(fmaf(range, grid.cells_per_length[axis], 0x1p-10F), static_cast<float>(cells));
    const int low = __float2int_rd(within_home - reach), high = __float2int_rd(within_home + reach);
    span = min(static_cast<std::uint32_t>(high - low + 1), cells);
    if (span < cells) first = wrapped(__umulhi(coordinate, cells) + cells + low);
  }

  [[nodiscard]] __device__ std::uint32_t wrapped(std::uint32_t cell) const {
    return cell < cells ? cell : cell - cells;
  }
  [[nodiscard]] __device__ std::uint32_t operator[](std::uint32_t position) const {
    return wrapped(first + position);
  }
};

/// Builds one particle's list. The whole warp calls each member together.
template <class Real>
class ListBuilder {
 public:
  static constexpr std::uint32_t queue_size = 24;

  /// The queue stands apart, since what is indexed at run time cannot stay in registers.
  __device__ ListBuilder(const NeighborList& list, const Particles<Real>& particles, int side,
                         int identity_side, const Seat& seat, Sifted* queue)
      : list_(list),
        tier_(list.tiers[seat.tier]),
        points_(particles.points[side]),
        identities_(particles.identities[identity_side]),
        diameters_(list.sized ? particles.diameters[identity_side] : nullptr),
        seat_(seat),
        self_(points_[seat.particle]),
        queue_(queue) {}

  __device__ void build() {
#pragma unroll 1
    for (int tier = 0; tier < list_.tier_count; ++tier) search_tier(tier);
    test_queue();
    finish();
  }

 private:
  __device__ float diameter(std::uint32_t particle) const {
    return diameters_ != nullptr ? static_cast<float>(diameters_[particle]) : 0.0F;
  }

  /// Not above zero if there is nothing to list.
  __device__ float range_of(float cutoff) const {
    return (cutoff + static_cast<float>(list_.skin)) * rounding_margin;
  }

  __device__ void search_tier(int number) {
    const Tier& tier = list_.tiers[number];
    const CellGrid& grid = tier.grid;
    auto cutoff = static_cast<float>(list_.max_cutoff);
    if (list_.tier_cutoffs != nullptr) {
      const Cutoff bound = list_.tier_cutoffs[self_.type * list_.tier_count + number];
      cutoff = fminf(cutoff, fmaf(bound.per_diameter, diameter(seat_.particle), bound.base));
    }
    const float range = fmaxf(range_of(cutoff), 0);
    // A mark drops up to one unit along each axis, and z may lose another to a borrow from y.
    const float marks = fminf(fmaf(range, grid.marks_per_length, 2.46F), 256);
    const int limit = static_cast<int>(marks * marks) + 2;
    const std::uint32_t mark = mark_of(grid, self_.at) - mark_guard;

    const bool binned = list_.method == ListMethod::binned;
    Window x, y, z;
    if (binned) {
      x = {grid, 0, self_.at, range};
      y = {grid, 1, self_.at, range};
      z = {grid, 2, self_.at, range};
    }
    // A window that runs off the end of the rows goes on from their start, in a second sweep.
    std::uint32_t from = x.first, to = min(x.first + x.span, x.cells);
    std::uint32_t row_y = 0, row_z = 0;
    const std::uint32_t* starts = list_.table.starts + grid.first_cell;
    const auto next_run = [&]() -> uint2 {
      if (!binned) {
        ++row_z;
        return {tier.begin, tier.begin + tier.count};
      }
      const std::uint32_t row = (z[row_z] * y.cells + y[row_y]) * x.cells;
      const uint2 run{starts[row + from], starts[row + to]};
      if (++row_y == y.span) row_y = 0, ++row_z;
      if (row_z == z.span && from > 0 && x.first + x.span > x.cells) {
        row_z = 0, from = 0, to = x.first + x.span - x.cells;
      }
      return run;
    };

    bool more = seat_.taken && range > 0;
    uint2 next = more ? next_run() : uint2{};
#pragma unroll 1
    while (__any_sync(whole_warp, more)) {
      const uint2 run = next;
      more = more && row_z < z.span;
      next = more ? next_run() : uint2{};
      sift(list_.half ? max(run.x, seat_.particle) : run.x, run.y, mark, limit);
    }
  }

  /// Lanes take the quads of a run in turn.
  __device__ void sift(std::uint32_t begin, std::uint32_t end, std::uint32_t mark, int limit) {
    const std::uint32_t bits = seat_.lane_bits;
#pragma unroll 1
    for (std::uint32_t first = (begin & ~3U) + 4 * seat_.lane; __any_sync(whole_warp, first < end);
         first += 32U << bits) {
      if (first < end) {
        const std::uint32_t left = end - first;
        const std::uint32_t tests =
            min(4 * (left >> (2 + bits)) + min(left & ((4U << bits) - 1), 4U), 32U);
        const uint4* quads = reinterpret_cast<const uint4*>(list_.table.marks + first);
        std::uint32_t passed = 0, done = 0;
        const auto test = [&](std::uint32_t other) {
          const int apart = static_cast<int>(other - mark);
          passed = __funnelshift_l(__dp4a(apart, apart, -limit), passed, 1);  // Takes in the sign.
        };
#pragma unroll 1
        for (; done < tests; done += 8, quads += 2U << bits) {
          const uint4 one = quads[0], two = quads[1U << bits];
          test(one.x), test(one.y), test(one.z), test(one.w);
          test(two.x), test(two.y), test(two.z), test(two.w);
        }
        passed = passed >> (done - tests) << (32 - tests);
        if (begin > first) passed &= ~0U >> (begin - first);
        if (passed != 0) queue_[queued_++] = {passed, first};
      }
      if (__any_sync(whole_warp, queued_ == queue_size)) test_queue();
    }
  }

  __device__ void test_queue() {
    const Triangular<float> metric = list_.metric;
    const float longest = range_of(static_cast<float>(list_.max_cutoff));
    const bool choosy = list_.pair_cutoffs != nullptr || list_.exclusions.any();
    std::uint32_t taken = 0;
    const auto take = [&] { return taken < queued_ ? queue_[taken++] : Sifted{}; };
    Sifted present = take(), next = take();
    // The particle itself once there are no more.
    const auto next_candidate = [&] {
      if (present.passed == 0) return seat_.particle;
      const std::uint32_t place = __clz(present.passed);
      const std::uint32_t index = present.first + (place & 3) + ((place & ~3U) << seat_.lane_bits);
      present.passed ^= 0x80000000U >> place;
      if (present.passed == 0) present = next, next = take();
      return index;
    };
    const auto consider = [&](std::uint32_t index, const Point<Real>& other) {
      const float r2 = physics::squared_length(separation<true>(metric, self_.at, other.at));
      bool wanted = r2 <= longest * longest && index != seat_.particle;
      if (choosy) wanted = wanted && interacts(index, other.type, r2);
      append(wanted, index);
    };
#pragma unroll 1
    while (__any_sync(whole_warp, present.passed != 0)) {
      const std::uint32_t first = next_candidate(), second = next_candidate();
      const Point<Real> one = points_[first], two = points_[second];
      consider(first, one);
      consider(second, two);
    }
    queued_ = 0;
  }

  /// By the pair's own cutoff, and the exclusions.
  __device__ bool interacts(std::uint32_t index, int type, float r2) const {
    if (list_.pair_cutoffs != nullptr) {
      const Cutoff cutoff = list_.pair_cutoffs[self_.type * list_.types + type];
      const float diameters = diameter(seat_.particle) + diameter(index);
      const float range = range_of(fmaf(cutoff.per_diameter, diameters, cutoff.base));
      if (r2 > range * fabsf(range)) return false;
    }
    return !list_.exclusions.any() ||
           !list_.exclusions.excludes(identities_[seat_.particle].id, identities_[index].id);
  }

  __device__ uint4& quad_at(std::uint32_t position) const {
    const std::uint32_t quad = position / 4;
    return quads_[(quad >> list_bits_) * warp_size + (quad & ((1U << list_bits_) - 1))];
  }

  /// Scattered stores are dear, so a thread that has a particle alone gathers four into each.
  __device__ void append(bool wanted, std::uint32_t index) {
    if (seat_.lane_bits == 0) {
      if (!wanted) return;
      last_four_ = {last_four_.y, last_four_.z, last_four_.w, index};
      if (count_ % 4 == 3 && count_ < capacity_) quad_at(count_) = last_four_;
      ++count_;
      return;
    }
    const std::uint32_t lanes = 1U << seat_.lane_bits;
    // This particle's lanes are moved to the highest bits.
    const std::uint32_t votes = __ballot_sync(whole_warp, wanted) >> (warp_lane() - seat_.lane)
                                                                         << (warp_size - lanes);
    const std::uint32_t position = count_ + __popc(votes << (lanes - 1 - seat_.lane) << 1);
    if (wanted && position < capacity_) {
      reinterpret_cast<std::uint32_t*>(&quad_at(position))[position % 4] = index;
    }
    count_ += __popc(votes);
  }

  /// Pads the last quad, or reports how long a list that did not fit would have been.
  __device__ void finish() {
    if (seat_.leads()) {
      list_.counts[seat_.particle] = min(count_, capacity_);
      if (count_ > capacity_) atomicMax(&list_.longest[seat_.tier], count_);
    }
#pragma unroll 1
    for (int entry = 0; entry < 3; ++entry)
      append(seat_.lane == 0 && count_ % 4 != 0, seat_.particle);
  }

  __device__ uint4* own_quads() const {
    const std::uint32_t within = seat_.particle - tier_.begin, tile_bits = 5 - tier_.lane_bits;
    return tile_quads(tier_, within >> tile_bits) +
           ((within & ((1U << tile_bits) - 1)) << tier_.lane_bits);
  }

  const NeighborList& list_;
  const Tier& tier_;
  const Point<Real>* points_;
  const Identity* identities_;
  const Real* diameters_;
  Seat seat_;
  Point<Real> self_;
  Sifted* queue_;
  uint4* quads_ = own_quads();
  std::uint32_t list_bits_ = tier_.lane_bits, capacity_ = tier_.capacity();
  std::uint32_t queued_ = 0, count_ = 0;
  uint4 last_four_{};
};

template <class Real>
__device__ void build_list(const NeighborList& list, const Particles<Real>& particles, int side,
                           int identity_side) {
  Sifted queue[ListBuilder<Real>::queue_size];
  for_each_seat<Seating::search>(list, [&](const Seat& seat) {
    ListBuilder<Real>(list, particles, side, identity_side, seat, queue).build();
  });
}

}  // namespace warpstep::md::cuda
