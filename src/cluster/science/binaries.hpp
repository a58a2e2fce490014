#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "cluster/science/star_tree.hpp"
#include "cluster/science/stars.hpp"

namespace warpstep::cluster {

/// Two stars, each more tightly bound to the other than to any other of its neighbours.
struct Binary {
  std::size_t first = 0, second = 0;  ///< Places in `Stars::members`, in order.
  double energy = 0;                  ///< That would part them: positive.
  /// Of the Kepler orbit with the same energy and angular momentum.
  double a = 0, e = 0;
  double mutual_energy = 0;  ///< The potential part: negative.
};

/// Hardest first.
std::vector<Binary> find_binaries(const Stars& stars, std::span<const Neighbors> neighbors,
                                  const ForceLaw& law);

}  // namespace warpstep::cluster
