#pragma once

#include <cstdint>

#include "cluster/body.hpp"
#include "cluster/field.hpp"
#include "cluster/force.hpp"
#include "core/portable.hpp"

namespace warpstep::cluster {

/// This many steps in a row below `Scheme::stall_level` count as a step below `min_step`.
inline constexpr std::int32_t stall_steps = 1 << 16;

/// The constants of a stretch of block steps, in the units of its frame.
struct Scheme {
  std::uint32_t stars;
  double total_mass;
  double softening_squared;
  double eta;
  double rounding;  ///< Of a force, relative to the sum of its terms' sizes, with a margin.

  double tick;
  double min_step;  ///< From one tick to two.
  Level max_level;
  Level stall_level;

  Watch watch;
  bool collides;
  bool stars_look_around;  ///< Tracers always do.
  Vec3d stars_velocity;    ///< Of their centre of mass, at tick 0.
  double escape_radius;    ///< Infinite if there is none.

  const Field* fields;  ///< In the memory of the device that reads them.
  std::uint32_t field_count;

  [[nodiscard]] WARPSTEP_INLINE bool looks_around(std::uint32_t place) const {
    return place >= stars || stars_look_around;
  }

  [[nodiscard]] WARPSTEP_INLINE double step(Level level) const {
    return tick * static_cast<double>(std::int64_t{1} << level);
  }

  /// How long ago, at the block time `now`, a body began the step that it is in or is now ending.
  [[nodiscard]] WARPSTEP_INLINE double elapsed(Level level, std::int64_t now) const {
    return tick * static_cast<double>(((now - 1) & ((std::int64_t{1} << level) - 1)) + 1);
  }

  /// The highest level whose steps end at this time. The bodies up to it make the block.
  [[nodiscard]] WARPSTEP_INLINE Level top_level(std::int64_t now) const {
    const std::int64_t bits = now | std::int64_t{1} << max_level;
#ifdef __CUDA_ARCH__
    return static_cast<Level>(__ffsll(bits) - 1);
#else
    return static_cast<Level>(__builtin_ctzll(bits));
#endif
  }
};

}  // namespace warpstep::cluster
