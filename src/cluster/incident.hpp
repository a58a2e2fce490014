#pragma once

#include <cstdint>

#include "cluster/body.hpp"
#include "core/portable.hpp"

namespace warpstep::cluster {

/// A tracer is removed by a `hit`, `min_dt` or `escape`. A star halts the block steps by a
/// `collision`, or by a `stall`: a step that is too short, or a force that is not finite.
enum class Fate : std::uint8_t { goes_on, hit, min_dt, escape, collision, stall };

struct Incident {
  Fate fate = Fate::goes_on;
  std::uint32_t body = 0;
  std::int32_t other = nobody;
  double time = 0;  ///< At which the step ended, since tick 0.
  double ago = 0;   ///< How long before that it happened.

  [[nodiscard]] WARPSTEP_INLINE bool halts() const {
    return fate == Fate::collision || fate == Fate::stall;
  }
  /// A stall is not: it shows in the star's `short_steps`.
  [[nodiscard]] WARPSTEP_INLINE bool is_logged() const {
    return fate != Fate::goes_on && fate != Fate::stall;
  }
};

}  // namespace warpstep::cluster
