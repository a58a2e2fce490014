#pragma once

#include <cstdint>

#include "md/cuda/resident.cuh"

/// Rebuilding the list of a resident system, in the shared memory that its points otherwise take.
///
/// Each thread sifts every mark for one particle, at three instructions each, which costs a
/// fraction of what a sort would. A particle's anchor is the middle of its mark, so marks decide
/// exactly and nothing is tested again.
namespace warpstep::md::cuda {

/// A row for each type, as particles of that type see the others.
__device__ inline std::uint32_t* shared_marks(std::uint32_t particles, int type) {
  return reinterpret_cast<std::uint32_t*>(dynamic_shared()) +
         type * Residence::row_length(particles);
}

__device__ inline std::uint32_t bare_mark(const CellGrid& grid, const Point<float>& point) {
  const auto byte = [&](int axis) { return folded(point.at[axis], grid.mark_folds[axis]) >> 24; };
  return byte(0) | byte(1) << 8 | byte(2) << 16;
}

/// A mark is a coordinate's highest byte, since the frame of such a list is not folded.
inline constexpr std::int32_t half_a_mark = 1 << 23;

__device__ inline void anchor_in_marks(const Job<float>& job, const Clock<float>& clock) {
  const Particles<float>& particles = job.particles;
  for_each_index(particles.count, [&](std::uint32_t particle) {
    Point<float> point = in_global(particles.points[clock.side])[particle];
    Point<float>& anchor = in_global(particles.anchors)[particle];
    count_images(in_global(particles.identities[clock.identity_side])[particle], anchor, point);
    for (int axis = 0; axis < 3; ++axis) {
      if (job.list.tiers[0].grid.mark_folds[axis] == 0) continue;
      point.at[axis] = (point.at[axis] & -(2 * half_a_mark)) | half_a_mark;
    }
    anchor = point;
  });
}

/// The most that two marks can be apart, squared, while their anchors are in range. However thin
/// the skin, the range covers the way from an anchor to the corner of its mark.
__device__ inline float reach2_of_marks(const NeighborList& list, float cutoff) {
  const auto [xx, yy, zz, xy, xz, yz] = list.metric;
  const Vec3<float> diagonal{xx + fabsf(xy) + fabsf(xz), yy + fabsf(yz), zz};
  const float least_skin = 2 * half_a_mark * sqrtf(physics::squared_length(diagonal));
  const float range = range_of(cutoff, fmaxf(static_cast<float>(list.skin), least_skin));
  const float units = fminf(range * list.tiers[0].grid.marks_per_length, 256);
  return units * units;
}

/// A mark's fourth byte is a distance along a fourth axis, which takes from the longest range what
/// the pair's own cutoff does not need.
__device__ inline void share_marks(const Job<float>& job, int side) {
  const std::uint32_t count = job.particles.count;
  const int types = job.pairs.view.types;
  const float longest2 = reach2_of_marks(job.list, static_cast<float>(job.list.max_cutoff));
  for_each_in_block(count, [&](std::uint32_t particle) {
    const Point<float> point = in_global(job.particles.points[side])[particle];
    const std::uint32_t mark = bare_mark(job.list.tiers[0].grid, point);
#pragma unroll 1
    for (int type = 0; type < types; ++type) {
      const float own2 = reach2_of_marks(job.list, sqrtf(shared_entries(type)[point.type].cutoff2));
      const float spare = fminf(sqrtf(fmaxf(longest2 - own2, 0)), 127);
      shared_marks(count, type)[particle] = mark | static_cast<std::uint32_t>(spare) << 24;
    }
  });
}

/// Tests marks against one particle's.
class MarkSieve {
 public:
  __device__ MarkSieve(const Job<float>& job, const Point<float>& self)
      : marks_(shared_marks(job.particles.count, self.type)),
        own_(bare_mark(job.list.tiers[0].grid, self)),
        limit_(
            static_cast<int>(reach2_of_marks(job.list, static_cast<float>(job.list.max_cutoff))) +
            2) {}

  /// A bit for each of the 32 particles from `first` on, from the highest down.
  __device__ std::uint32_t operator()(std::uint32_t first) const {
    std::uint32_t passed = 0;
    const auto test = [&](std::uint32_t mark) {
      // Read as signed, a byte's distance is that to the nearest image.
      const auto apart = static_cast<int>(__vabsdiffu4(mark, own_));
      passed = __funnelshift_l(__dp4a(apart, apart, -limit_), passed, 1);  // Takes in the sign.
    };
#pragma unroll
    for (std::uint32_t index = 0; index < warp_size / 4; ++index) {
      const uint4 quad = reinterpret_cast<const uint4*>(marks_ + first)[index];
      test(quad.x), test(quad.y), test(quad.z), test(quad.w);
    }
    return passed;
  }

 private:
  const std::uint32_t* marks_;
  std::uint32_t own_;
  int limit_;
};

/// Room for what the sieve gives. A thread's words are a block apart.
__device__ inline std::uint32_t* shared_words(const Job<float>& job, std::uint32_t thread) {
  return shared_marks(job.particles.count, job.pairs.view.types) + thread;
}

/// A warp's words as a square of bits, with rows and columns exchanged.
__device__ inline std::uint32_t transposed(std::uint32_t word) {
#pragma unroll
  for (std::uint32_t span = warp_size / 2; span > 0; span /= 2) {
    const std::uint32_t other = __shfl_xor_sync(whole_warp, word, span);
    const std::uint32_t right = ~0U / ((1U << span) + 1);  // The low `span` bits of each 2 * span.
    const bool below = (warp_lane() & span) != 0;
    const std::uint32_t kept = below ? right : ~right;
    word = (word & kept) | (__funnelshift_l(other, other, below ? span : 32 - span) & ~kept);
  }
  return word;
}

/// Whether one block has a thread for every particle, so that each pair need only be sifted once.
__device__ inline bool sifts_once(const Order<float>& order) {
  return gridDim.x == 1 && order.job.particles.count <= blockDim.x;
}

/// Fills all of `shared_words`. The whole block calls this, and a barrier must follow.
__device__ inline void sift_each_pair_once(const Job<float>& job, int side) {
  const std::uint32_t count = job.particles.count, warps = (count + warp_size - 1) / warp_size;
  const std::uint32_t own = warp_in_block();
  if (own >= warps) return;
  const MarkSieve sieve(job, in_global(job.particles.points[side])[min(threadIdx.x, count - 1)]);
  // Each warp takes itself and the half that follow it, round the ring.
  const std::uint32_t last = own + (2 * own < warps ? warps : warps - 1) / 2;
#pragma unroll 1
  for (std::uint32_t turn = own; turn <= last; ++turn) {
    const std::uint32_t other = min(turn, turn - warps), word = sieve(other * warp_size);
    shared_words(job, other * warp_size + warp_lane())[own * blockDim.x] = transposed(word);
    shared_words(job, threadIdx.x)[other * blockDim.x] = word;
  }
}

/// One thread's finds among up to 1,024 particles. Those of its words that are not empty wait in
/// shared memory.
class Finds {
 public:
  static constexpr std::uint32_t most_candidates = warp_size * warp_size;

  __device__ Finds(const Order<float>& order, const Seat& seat, const MarkSieve& sieve,
                   std::uint32_t first)
      : next_(shared_words(order.job, threadIdx.x)), first_(first) {
    const bool sifted = sifts_once(order);
    const std::uint32_t end = min(first + most_candidates, order.job.particles.count);
    std::uint32_t* free = next_;
#pragma unroll 1
    for (std::uint32_t begin = first, slot = 0; begin < end; begin += warp_size, ++slot) {
      std::uint32_t word = sifted ? next_[slot * blockDim.x] : sieve(begin);
      word &= ~(bit_at(seat.particle - begin) | __funnelshift_rc(~0U, 0, end - begin));
      *free = word;
      if (word != 0) slots_ |= bit_at(slot), free += blockDim.x;
      count_ += __popc(word);
    }
  }

  [[nodiscard]] __device__ int count() const { return count_; }

  /// Once they run out, it gives numbers that mean nothing.
  __device__ std::uint32_t pop() {
    // With no branch, since at each call some lane or other needs its next word.
    const bool spent = word_ == 0 && slots_ != 0;
    const std::uint32_t slot = first_place(slots_);
    if (spent) word_ = *next_;
    next_ += spent ? blockDim.x : 0;
    base_ = spent ? first_ + slot * warp_size : base_;
    slots_ ^= spent ? bit_at(slot) : 0;
    const std::uint32_t place = first_place(word_);
    word_ ^= bit_at(place);
    return base_ + place;
  }

 private:
  /// Counted from the highest. None if `place` is past the lowest.
  __device__ static std::uint32_t bit_at(std::uint32_t place) {
    return __funnelshift_rc(0x80000000, 0, place);
  }

  __device__ static std::uint32_t first_place(std::uint32_t bits) {
    std::uint32_t place = 0;
    asm("bfind.shiftamt.u32 %0, %1;" : "=r"(place) : "r"(bits));
    return place;
  }

  std::uint32_t* next_;
  std::uint32_t first_;
  std::uint32_t slots_ = 0;  ///< A bit for each word that is not empty, and not yet taken.
  std::uint32_t word_ = 0, base_ = 0;
  int count_ = 0;
};

/// Writes both the list and its packed copy, for a particle that has one lane.
__device__ inline void list_resident(const Order<float>& order, int side, const Seat& seat) {
  const Job<float>& job = order.job;
  const MarkSieve sieve(job, in_global(job.particles.points[side])[seat.particle]);
  const std::uint32_t nobody = job.particles.count, rounds = job.list.tiers[0].rounds;
  uint4* quads = in_global(tile_quads(job.list.tiers[0], seat.tile)) + warp_lane();
  uint2* packed = packed_quads(order, seat);
  std::uint32_t round = 0;
#pragma unroll 1
  for (std::uint32_t first = 0; first < job.particles.count; first += Finds::most_candidates) {
    Finds finds(order, seat, sieve, first);
#pragma unroll 1
    for (int left = finds.count(); left > 0; left -= 4, ++round) {
      const uint4 found{finds.pop(), finds.pop(), finds.pop(), finds.pop()};
      const auto padded = [&](std::uint32_t filler) {
        return uint4{found.x, left > 1 ? found.y : filler, left > 2 ? found.z : filler,
                     left > 3 ? found.w : filler};
      };
      if (round >= rounds) continue;
      // Only looks and overlaps read this one, so it must not evict the other.
      __stcs(quads, padded(seat.particle));
      *packed = pack_quad(padded(nobody));
      quads += warp_size, packed += warp_size;
    }
  }
  set_count(job.list, seat, 4 * round);
}

/// As `rebuild` and then `move_in`, for a system that has moved in before.
__device__ __noinline__ inline void rebuild_in_residence(const Order<float>& order,
                                                         Clock<float>& clock) {
  const Job<float>& job = order.job;
  rebuild_by(
      job.list, clock, [] { return false; },
      [&] {
        share_marks(job, clock.side);
        anchor_in_marks(job, clock);
        __syncthreads();
        if (sifts_once(order)) {
          sift_each_pair_once(job, clock.side);
          __syncthreads();
        }
        for_each_seat<Seating::forces, false>(job.list, [&](const Seat& seat) {
          if (seat.taken) list_resident(order, clock.side, seat);
          even_out(order, seat);
        });
        __syncthreads();
        copy_points(order, clock.side);
      });
}

}  // namespace warpstep::md::cuda
