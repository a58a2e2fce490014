#pragma once

#include <cstdint>

#include "cluster/body.hpp"
#include "core/portable.hpp"

namespace warpstep::cluster {

/// What a block step is expected to cost on a kind of device, in pairs. Blocks differ in size by a
/// factor of N, so the tuner compares plans by their time for this much, and not for a block.
struct Tariff {
  std::int64_t for_block;
  std::int64_t for_target;
  int shift;  ///< A unit of work is 2^shift pairs, about a microsecond's worth.

  [[nodiscard]] WARPSTEP_INLINE std::int64_t work(std::int64_t targets) const {
    return 1 + ((for_block + targets * for_target) >> shift);
  }
};

/// Where the block steps stand. Times are in ticks.
struct Clock {
  std::int64_t now;
  std::int64_t next;
  std::int64_t block_steps;
  std::int64_t particle_steps;
  std::int64_t work;
  bool halted;  ///< Two stars have touched, or one has stalled.

  [[nodiscard]] WARPSTEP_INLINE bool has_block_by(std::int64_t limit) const {
    return !halted && next <= limit;
  }

  /// Whoever was not in the block has a longer step than all who were, so the `lowest` level that
  /// the block was left with sets the next time.
  WARPSTEP_INLINE void pass_block(std::int64_t targets, Level lowest, const Tariff& tariff) {
    now = next;
    next += std::int64_t{1} << lowest;
    block_steps += targets > 0 ? 1 : 0;
    particle_steps += targets;
    work += tariff.work(targets);
  }
};

}  // namespace warpstep::cluster
