#include "run/md/draws.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace warpstep::run {

Vec3d draw_position(const Box& box, const RandomStream& stream, std::uint32_t id,
                    std::uint64_t attempt) {
  Vec3d fractions{};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    fractions[axis] = stream.uniform(attempt, id, static_cast<std::uint32_t>(axis)) - 0.5;
  }
  return box.to_position(fractions);
}

std::vector<std::uint32_t> draw_types(std::span<const double> fractions, std::size_t particles,
                                      std::uint64_t seed) {
  // Largest remainders: each type gets the whole part of its share, and the rest go one by one.
  const double whole = std::accumulate(fractions.begin(), fractions.end(), 0.0);
  std::vector<std::uint32_t> types;
  types.reserve(particles);
  std::vector<double> remainders;
  for (std::uint32_t type = 0; type < fractions.size(); ++type) {
    const double share = fractions[type] / whole * static_cast<double>(particles);
    types.insert(types.end(), static_cast<std::size_t>(share), type);
    remainders.push_back(share - std::floor(share));
  }
  while (types.size() < particles) {
    const auto largest = std::ranges::max_element(remainders);
    types.push_back(static_cast<std::uint32_t>(largest - remainders.begin()));
    *largest = -1;
  }
  if (types.empty() || std::ranges::count(types, types.front()) == std::ssize(types)) return types;

  // Fisher and Yates. std::shuffle would differ between standard libraries.
  const RandomStream stream(seed, Purpose::start_types);
  for (std::uint32_t id = 1; id < particles; ++id) {
    const auto other = static_cast<std::uint32_t>(stream.uniform(0, id, 0) * (id + 1.0));
    std::swap(types[id], types[std::min(other, id)]);
  }
  return types;
}

std::vector<double> draw_diameters(std::span<const Distribution> laws,
                                   std::span<const std::uint32_t> types, std::uint64_t seed) {
  const RandomStream stream(seed, Purpose::start_diameters);
  std::vector<double> diameters(types.size());
  for (std::uint32_t id = 0; id < types.size(); ++id) {
    diameters[id] = laws[types[id]].draw(stream, id, 0);
  }
  return diameters;
}

}  // namespace warpstep::run
