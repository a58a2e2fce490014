#pragma once

#include <cstddef>
#include <cstdint>

#include "cluster/cuda/block_step.cuh"

/// The phases that a block step needs besides, when several cards may share it.
namespace warpstep::cluster::cuda {

struct Numbering {
  std::uint32_t before;  ///< In all threads before this one.
  std::uint32_t total;
};

/// The whole grid calls this, each thread with its own count.
__device__ inline Numbering number_across_grid(std::uint32_t own, std::uint32_t* block_counts) {
  __shared__ std::uint32_t warp_counts[max_block_size / row_size];
  std::uint32_t through = lane_prefix(own);
  if (warp_lane() == row_size - 1) warp_counts[warp_in_block()] = through;
  __syncthreads();
  for (std::uint32_t warp = 0; warp < warp_in_block(); ++warp) through += warp_counts[warp];
  if (threadIdx.x == blockDim.x - 1) block_counts[blockIdx.x] = through;
  barrier();
  std::uint32_t earlier = 0, total = 0;
  for (std::uint32_t block = warp_lane(); block < gridDim.x; block += row_size) {
    const std::uint32_t count = block_counts[block];
    total += count;
    if (block < blockIdx.x) earlier += count;
  }
  return {lane_sum(earlier) + through - own, lane_sum(total)};
}

/// Lists the block's bodies in the order of their places, which is the same on every card, and
/// makes targets of this card's share. The `board` starts anew, with their number.
template <class Real>
__device__ void list_block(const Job<Real>& job, const Division& division, std::int64_t now,
                           Board& board) {
  const Level top = job.scheme.top_level(now);
  const std::uint32_t run = divide_up(job.body_count, gridDim.x * blockDim.x);
  const std::uint32_t first = (blockIdx.x * blockDim.x + threadIdx.x) * run;
  const std::uint32_t end = min(first + run, job.body_count);
  std::uint32_t own = 0;
  for (std::uint32_t place = first; place < end; ++place) own += job.levels[place] <= top ? 1 : 0;

  auto [number, total] = number_across_grid(own, division.block_counts);
  if (leads_grid()) board = {total, 0, 0, 0};
  const Share share = division.share_of(total);
  for (std::uint32_t place = first; own > 0; ++place) {
    const Level level = job.levels[place];
    if (level > top) continue;
    division.places[number] = place;
    if (const std::uint32_t target = number - share.first; target < share.count) {
      job.sum.probes[target] =
          probe_at<Real>(job.bodies[place], place, job.scheme.elapsed(level, now));
    }
    ++number;
    --own;
  }
}

/// Word by word, since one end is the host's memory, which wants a warp's words side by side.
__device__ inline void copy_forces(const Force* from, Share share, Force* to) {
  using Word = std::uint64_t;
  const std::size_t words = share.count * (sizeof(Force) / sizeof(Word));
  for (std::size_t word = blockIdx.x * blockDim.x + threadIdx.x; word < words;
       word += gridDim.x * blockDim.x) {
    reinterpret_cast<Word*>(to + share.first)[word] =
        reinterpret_cast<const Word*>(from + share.first)[word];
  }
}

}  // namespace warpstep::cluster::cuda
