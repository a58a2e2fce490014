#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace warpstep::analysis {

/// Which frames of a series are time origins. They lie on an even grid of times, which may have
/// holes: every frame of a linear series, and the first of each block of a logarithmic one.
struct Origins {
  double interval = 0;  ///< Of the grid.
  /// For each frame, its place on the grid, from 0; nothing for a frame that is off it.
  std::vector<std::optional<std::int64_t>> places;
  /// Whether a frame off the grid is compared with the origin before it, or left out.
  bool in_blocks = false;
};

/// `times` rise, and there are at least two.
Origins choose_origins(std::span<const double> times);

/// Whether two origins are compared. All are, up to `dense` intervals apart; then every second up
/// to twice as far, and so on, so that few need be kept.
bool compares(std::int64_t earlier, std::int64_t later, std::int64_t dense);

/// Whether an origin may be compared with any that comes after `now`.
bool still_needed(std::int64_t origin, std::int64_t now, std::int64_t dense);

}  // namespace warpstep::analysis
