#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/configuration.hpp"

namespace warpstep::analysis {

struct DistanceBins {
  double range = 0;
  std::size_t count = 0;
};

/// Adds each pair closer than the range to `counts`, once: at [a][b][bin] or [b][a][bin] for types
/// a and b. Time and memory follow the particles and their neighbours, whatever the box.
void count_pairs(const Configuration& frame, DistanceBins bins, int threads,
                 std::span<std::uint64_t> counts);

}  // namespace warpstep::analysis
