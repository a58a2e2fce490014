#pragma once

#include <cstdint>

#include "md/cuda/cells.cuh"
#include "md/cuda/neighbors.cuh"

/// The first half of building a list. Four candidates in five are out of range, so they are sifted
/// by their marks, at three instructions and four bytes each, and those that pass are queued.
namespace warpstep::md::cuda {

/// Not above zero if nothing is within it. The margin covers the rounding of both the range test
/// and the test for staleness.
__device__ inline float range_of(float cutoff, float skin) { return (cutoff + skin) * (1 + 1e-5F); }

/// Up to 32 candidates of one lane, in the quads that it was dealt. The lowest bit of `passed` is
/// for the particle `last`, and higher ones for those before it.
struct alignas(8) Sifted {
  std::uint32_t passed, last;
};

/// One lane's candidates that await the true test.
class Queue {
 public:
  static constexpr std::uint32_t size = 24;

  /// The storage stands apart, since what is indexed at run time cannot stay in registers.
  __device__ Queue(Sifted (&storage)[size + 1], std::uint32_t lane_bits)
      : storage_(storage), others_(~(~0U << lane_bits)) {}

  [[nodiscard]] __device__ bool full() const { return length_ == size; }
  [[nodiscard]] __device__ std::uint32_t candidates() const { return candidates_; }

  /// The highest bit of `passed` is for the particle `first`.
  __device__ void push(std::uint32_t passed, std::uint32_t first) {
    if (passed != 0) storage_[length_++] = {passed, first + distance(31)};
    candidates_ += __popc(passed);
  }

  /// Stands between the pushes and the pops. Once the candidates run out, `pop` gives `filler`.
  __device__ void close(std::uint32_t filler) {
    storage_[length_] = {1, filler};
    present_ = storage_[0];
  }

  __device__ std::uint32_t pop() {
    const std::uint32_t bit = 31 - __clz(present_.passed);
    const std::uint32_t particle = present_.last - distance(bit);
    present_.passed ^= 1U << bit;
    if (present_.passed == 0) taken_ = min(taken_ + 1, length_), present_ = storage_[taken_];
    return particle;
  }

 private:
  /// Between two of a lane's quads stand those of the other lanes.
  __device__ std::uint32_t distance(std::uint32_t bit) const { return bit + (bit & ~3U) * others_; }

  Sifted* storage_;
  std::uint32_t others_;
  std::uint32_t length_ = 0, taken_ = 0, candidates_ = 0;
  Sifted present_{};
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
    return min(cell, cell - cells);
  }
  [[nodiscard]] __device__ std::uint32_t operator[](std::uint32_t position) const {
    return wrapped(first + position);
  }
};

/// Passes every mark that can be within a range of a point, and few others.
class Sieve {
 public:
  template <class Integer>
  __device__ Sieve(const CellGrid& grid, const Vec3<Integer>& at, float range)
      : mark_(mark_of(grid, at) - mark_guard) {
    // A mark drops up to one unit along each axis, and z may lose another to a borrow from y.
    const float units = fminf(fmaf(range, grid.marks_per_length, 2.46F), 256);
    limit_ = static_cast<int>(units * units) + 2;
  }

  /// A bit for each of 1 to 32 marks in quads that lie `stride` apart, from the highest down.
  __device__ std::uint32_t sift(const uint4* quads, std::uint32_t stride,
                                std::uint32_t count) const {
    std::uint32_t passed = 0, done = 0;
    const auto test = [&](std::uint32_t mark) {
      const int apart = static_cast<int>(mark - mark_);
      passed = __funnelshift_l(__dp4a(apart, apart, -limit_), passed, 1);  // Takes in the sign.
    };
#pragma unroll 1
    do {
      const uint4 one = quads[0], two = quads[stride];
      test(one.x), test(one.y), test(one.z), test(one.w);
      test(two.x), test(two.y), test(two.z), test(two.w);
      quads += 2 * stride;
      done += 8;
    } while (done < count);
    return passed >> (done - count) << (32 - count);
  }

 private:
  std::uint32_t mark_;
  int limit_;
};

/// One lane's way through the candidates: each tier, each row of cells, and its share of the quads
/// there. It holds no more than where it stands, which leaves the registers to the true test.
class Search {
 public:
  __device__ Search(const NeighborList& list, const Seat& seat)
      : tier_(seat.taken ? 0 : list.tier_count) {}

  [[nodiscard]] __device__ bool done(const NeighborList& list) const {
    return tier_ == list.tier_count;
  }

  /// Goes on until it is done or the queue is full.
  template <class Real>
  __device__ void fill(Queue& queue, const NeighborList& list, const Seat& seat,
                       const Point<Real>& self, float diameter) {
#pragma unroll 1
    while (tier_ < list.tier_count && !queue.full()) {
      auto cutoff = static_cast<float>(list.max_cutoff);
      if (list.tier_cutoffs != nullptr) {
        const Cutoff bound = list.tier_cutoffs[self.type * list.tier_count + tier_];
        cutoff = fminf(cutoff, fmaf(bound.per_diameter, diameter, bound.base));
      }
      const float range = range_of(cutoff, static_cast<float>(list.skin));
      if (range <= 0 || fill_from_tier(queue, list, seat, self.at, range)) {
        ++tier_;
        row_ = {};
      }
    }
  }

 private:
  /// A window that runs off the end of the rows goes on from their start, in a second sweep.
  struct Row {
    std::uint32_t y = 0, z = 0, sweep = 0;
  };

  /// Returns whether the tier is done.
  template <class Integer>
  __device__ bool fill_from_tier(Queue& queue, const NeighborList& list, const Seat& seat,
                                 const Vec3<Integer>& at, float range) {
    const Tier& tier = list.tiers[tier_];
    const bool binned = list.method == ListMethod::binned;
    Window x, y, z;
    if (binned) {
      x = {tier.grid, 0, at, range};
      y = {tier.grid, 1, at, range};
      z = {tier.grid, 2, at, range};
    }
    const std::uint32_t end_x = x.first + x.span, sweeps = end_x > x.cells ? 2 : 1;
    const std::uint32_t* starts = in_global(list.table.starts) + tier.grid.first_cell;
    const auto run_in = [&](const Row& row) {
      const std::uint32_t origin = (z[row.z] * y.cells + y[row.y]) * x.cells;
      return uint2{starts[origin + (row.sweep == 0 ? x.first : 0)],
                   starts[origin + (row.sweep == 0 ? min(end_x, x.cells) : end_x - x.cells)]};
    };

    const Sieve sieve(tier.grid, at, range);
    const std::uint32_t* marks = in_global(list.table.marks);
    const std::uint32_t bits = seat.lane_bits, lowest = list.half ? seat.particle : 0;
    uint2 run = binned ? run_in(row_) : uint2{tier.begin, tier.begin + tier.count};
    bool full = false;
#pragma unroll 1
    while (!full && row_.sweep < sweeps) {
      Row next = row_;
      if (++next.y == y.span) next.y = 0, ++next.z;
      if (next.z == z.span) next.z = 0, ++next.sweep;
      const std::uint32_t begin = max(run.x, lowest), end = run.y;
      if (next.sweep < sweeps) run = run_in(next);

      std::uint32_t first = max((begin & ~3U) + 4 * seat.lane, resume_);
#pragma unroll 1
      for (; first < end && !queue.full(); first += 32U << bits) {
        const std::uint32_t left = end - first;
        const std::uint32_t count = 4 * (left >> (2 + bits)) + min(left & ((4U << bits) - 1), 4U);
        const std::uint32_t passed =
            sieve.sift(reinterpret_cast<const uint4*>(marks + first), 1U << bits, min(count, 32U)) &
            ~0U >> (max(begin, first) - first);
        queue.push(passed, first);
      }
      full = first < end;
      resume_ = full ? first : 0;
      if (!full) row_ = next;
    }
    return !full;
  }

  int tier_;
  Row row_;
  std::uint32_t resume_ = 0;  ///< The particle at which a full queue stopped it.
};

}  // namespace warpstep::md::cuda
