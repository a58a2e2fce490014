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

/// One thread's share of a Total, kept in registers: the Total's two lowest digits.
class PartialTotal {
 public:
  /// A term too large for registers goes straight to the total. False if it is past summing.
  __device__ bool add(double term, Total& total) {
    if (fabs(term) < 0x1p62) {
      const std::int64_t whole = nearest_integer(term);
      low_ += whole & 0xFFFFFFFF;
      high_ += whole >> 32;
      return true;
    }
    return add_large(term, total);
  }

  /// The whole block calls this, and makes one atomic addition for each digit.
  __device__ void flush(Total& total) const {
    __shared__ std::int64_t lows[warp_size], highs[warp_size];
    // Carrying first keeps the total's words far from overflow, however many terms there were.
    const std::int64_t low = lane_sum(low_ & 0xFFFFFFFF);
    const std::int64_t high = lane_sum(high_ + (low_ >> 32));
    if (warp_lane() == 0) {
      lows[warp_in_block()] = low;
      highs[warp_in_block()] = high;
    }
    __syncthreads();
    if (warp_in_block() == 0) {
      const bool present = warp_lane() < warps_in_block();
      const std::int64_t block_low = lane_sum(present ? lows[warp_lane()] : 0);
      const std::int64_t block_high = lane_sum(present ? highs[warp_lane()] : 0);
      if (leads_block()) {
        atomic_add(total.digits[0], block_low);
        atomic_add(total.digits[1], block_high & 0xFFFFFFFF);
        atomic_add(total.digits[2], block_high >> 32);
      }
    }
    __syncthreads();
  }

 private:
  __device__ __noinline__ static bool add_large(double term, Total& total) {
    if (!Total::holds(term)) return false;
    atomic_add(total, term);
    return true;
  }

  std::int64_t low_ = 0, high_ = 0;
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
