#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "cluster/snapshot.hpp"

namespace warpstep::cluster {

struct Host {
  std::size_t row;
  double a, e;  ///< Osculating, about that star alone.
};

/// For each row that is a tracer and still there: of its six nearest stars and the heaviest of all,
/// the one that holds it in the smallest bound orbit. A far star that happens to move alike holds
/// nothing, and a moon belongs to its planet.
std::vector<std::optional<Host>> find_hosts(const Snapshot& snapshot,
                                            double gravitational_constant);

}  // namespace warpstep::cluster
