#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/orbit.hpp"
#include "run/distribution.hpp"
#include "run/field.hpp"
#include "run/gravity/start.hpp"

namespace warpstep::run {

/// A `[[tracers]]` table: so many tracers about each of some stars, with elements given or drawn.
struct TracerCloud {
  struct Draw {
    Element element;
    std::optional<Distribution> distribution;  ///< None for an angle with no preferred value.
    double unit = 1;
  };

  Field table;
  std::vector<Field> hosts{};  ///< Their ids; empty for every star.
  std::int64_t count = 1;      ///< For each host.
  std::vector<Draw> draws{};
  std::uint64_t seed = 0;
};

TracerCloud read_tracer_cloud(const Field& table, const Field& system);

/// Appends the tracers to `start`, with ids that follow its largest, and their stars' rows to
/// `hosts`. `index` sets the draws of one cloud apart from another's. Throws InputError.
void add_tracer_cloud(const TracerCloud& cloud, std::uint32_t index, double tracer_mass,
                      ClusterStart& start, std::vector<std::size_t>& hosts);

}  // namespace warpstep::run
