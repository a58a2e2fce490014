#pragma once

#include <cstdint>

#include "core/exact_sum.hpp"
#include "md/cuda/threads.cuh"

/// Exact sums across threads.
namespace warpstep::md::cuda {

__device__ inline std::int32_t nearest_integer(float value) { return __float2int_rn(value); }
__device__ inline std::int64_t nearest_integer(double value) { return __double2ll_rn(value); }

__device__ inline void atomic_add(std::int64_t& word, std::int64_t part) {
  if (part == 0) return;
  atomicAdd(reinterpret_cast<unsigned long long*>(&word), static_cast<unsigned long long>(part));
}

template <int Digits, class Term>
__device__ void atomic_add(ExactSum<Digits>& sum, Term term) {
  ExactSum<Digits>::split(
      term, [&](int digit, std::int64_t part) { atomic_add(sum.digits[digit], part); });
}

/// A share of a Total's lowest digits, small enough for registers.
struct PartialTotal {
  std::int64_t low, high;

  /// Leaves room to add up a warp's terms before they are split.
  __device__ static bool holds(double term) { return fabs(term) < 0x1p57; }

  __device__ void add(std::int64_t term) {
    low += term & 0xFFFFFFFF;
    high += term >> 32;
  }

  /// The whole warp calls this. Carrying first keeps the total's words far from overflow.
  __device__ PartialTotal over_warp() const {
    return {lane_sum(low & 0xFFFFFFFF), lane_sum(high + (low >> 32))};
  }
};

/// Gathers warps' shares in shared memory, so that a block makes one atomic addition for each
/// digit.
class BlockTotal {
 public:
  __device__ BlockTotal() {
    if (warp_lane() == 0) shares()[warp_in_block()] = {};
  }

  /// The whole warp calls this, with the same share.
  __device__ void add(PartialTotal share) {
    if (warp_lane() != 0) return;
    shares()[warp_in_block()].low += share.low;
    shares()[warp_in_block()].high += share.high;
  }

  /// The whole warp calls this, each lane with its own term.
  __device__ void add_terms(double term, Total& total) {
    const bool small = PartialTotal::holds(term);
    if (!small) add_large(term, total);
    PartialTotal share{};
    share.add(lane_sum(small ? nearest_integer(term) : 0));
    add(share);
  }

  /// The whole block calls this. A barrier must stand between it and the next BlockTotal.
  __device__ void flush(Total& total) {
    __syncthreads();
    if (warp_in_block() != 0) return;
    const PartialTotal sum =
        (warp_lane() < warps_in_block() ? shares()[warp_lane()] : PartialTotal{}).over_warp();
    if (!leads_block()) return;
    atomic_add(total.digits[0], sum.low);
    atomic_add(total.digits[1], sum.high & 0xFFFFFFFF);
    atomic_add(total.digits[2], sum.high >> 32);
  }

 private:
  __device__ static PartialTotal* shares() {
    __shared__ PartialTotal of_warps[warp_size];
    return of_warps;
  }

  __device__ __noinline__ static void add_large(double term, Total& total) {
    // A term past summing saturates, which is enough to stop a thermostat.
    atomic_add(total, fmin(term, 0x1p250));
  }
};

/// Adds one term of any size from each lane of a warp, with one atomic addition for each digit.
__device__ inline void add_from_warp(double term, Total& total) {
  double rest = rint(term);
  for (int digit = static_cast<int>(total.digits.size()) - 1; digit >= 0; --digit) {
    const auto part = static_cast<std::int64_t>(rest * power_of_two(-32 * digit));
    if (!__any_sync(whole_warp, part != 0)) continue;
    rest -= static_cast<double>(part) * power_of_two(32 * digit);
    const std::int64_t sum = lane_sum(part);
    if (warp_lane() == 0) atomic_add(total.digits[digit], sum);
  }
}

}  // namespace warpstep::md::cuda
