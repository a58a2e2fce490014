#pragma once

#include <algorithm>

#include "core/host_limits.hpp"

namespace warpstep::run {

/// How a run's ranks are placed, as its leader sees it.
struct Seating {
  int ranks = 1;
  int on_this_machine = 1;
};

/// The host's memory that a run needs.
struct Footprint {
  double on_the_leader;  ///< For the start and the output, however many ranks there are.
  double divided;        ///< Among the ranks.

  /// What to weigh against `usable_memory`. A process's own limit binds the leader alone, and the
  /// machine's binds all the ranks there.
  [[nodiscard]] double bytes(Seating seating) const {
    const double each = divided / seating.ranks;
    if (seating.on_this_machine == 1) return on_the_leader + each;
    const double on_the_machine = on_the_leader + each * seating.on_this_machine;
    return std::max(on_the_leader + each, on_the_machine * usable_memory() / job_memory());
  }
};

}  // namespace warpstep::run
