#include "md/cpu/list_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/host_limits.hpp"
#include "md/cpu/domain.hpp"
#include "md/geometry.hpp"
#include "md/workload.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md::cpu {

double thinner_skin(double skin, double cutoff) { return skin > cutoff / 50 ? skin / 2 : 0; }

double skin_that_fits(const Workload& workload, std::size_t row_size, std::size_t cluster_size,
                      int processes) {
  constexpr double other_bytes_each = 300;  // The particles, and the copies that output makes.
  constexpr double tile_bytes = sizeof(Tile) + sizeof(std::uint16_t);
  const auto particles = static_cast<double>(workload.particles);
  const auto lanes = static_cast<double>(row_size * cluster_size);
  const auto in_full_tiles = [&](double skin) {
    return particles * expected_neighbors(workload, skin) / (2 * lanes) * tile_bytes;
  };
  // A tile is listed for its nearest pair, and storage that grows is held twice for a moment.
  const double blur =
      std::pow(std::sqrt(lanes) / workload.density, 1.0 / workload.frame.dimensions);
  const auto expected = [&](double skin) { return 2 * in_full_tiles(skin + 0.75 * blur); };

  double skin = smallest_width(workload.frame) / 2;
  // Asking the system costs more than a small engine does.
  if (!(expected(skin) > 1e7)) return std::numeric_limits<double>::infinity();
  const double memory = std::min(usable_memory(), job_memory() / processes);
  const double others = particles * other_bytes_each;
  if (others + expected(skin) <= memory) return std::numeric_limits<double>::infinity();
  if (const double least = others + in_full_tiles(0); least > memory) {
    throw InputError(fmt::format(
        "{} particles with about {:.0f} neighbours each need at least {:.3g} GB of memory, and "
        "this process may use {:.3g} GB. Give it more, or use fewer particles or a shorter cutoff.",
        workload.particles, workload.neighbors, least / 1e9, memory / 1e9));
  }
  // Below this the list hardly shrinks, while rebuilds take all the time.
  const double thinnest = std::max(workload.usual_cutoff, blur) / 25;
  while (skin > thinnest && others + expected(skin) > memory) skin *= 0.8;
  return skin;
}

}  // namespace warpstep::md::cpu
