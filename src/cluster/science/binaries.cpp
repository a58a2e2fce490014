#include "cluster/science/binaries.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace warpstep::cluster {
namespace {

/// The elements mean something only if `energy` is positive.
Binary pair_up(const Stars& stars, std::size_t first, std::size_t second, const ForceLaw& law) {
  const Star& one = stars.members[first];
  const Star& other = stars.members[second];
  const Vec3d apart = other.position - one.position;
  const Vec3d motion = other.velocity - one.velocity;
  const Vec3d spin = cross(apart, motion);
  const double mu = law.gravitational_constant * (one.mass + other.mass);
  const double reduced_mass = one.mass / (one.mass + other.mass) * other.mass;
  const double depth = mu / std::sqrt(dot(apart, apart) + law.softening * law.softening);
  const double binding = depth - dot(motion, motion) / 2;
  const double a = mu / (2 * binding);
  return {.first = first,
          .second = second,
          .energy = reduced_mass * binding,
          .a = a,
          .e = std::sqrt(std::max(0.0, 1 - dot(spin, spin) / (mu * a))),
          .mutual_energy = -reduced_mass * depth};
}

}  // namespace

std::vector<Binary> find_binaries(const Stars& stars, std::span<const Neighbors> neighbors,
                                  const ForceLaw& law) {
  std::vector<Binary> tightest(neighbors.size());
  for (std::size_t star = 0; star < neighbors.size(); ++star) {
    for (const Neighbors::Entry& neighbor : neighbors[star]) {
      const std::size_t other = neighbor.star;
      const Binary pair = pair_up(stars, std::min(star, other), std::max(star, other), law);
      for (const std::size_t member : {star, other}) {
        if (pair.energy > tightest[member].energy) tightest[member] = pair;
      }
    }
  }
  std::vector<Binary> binaries;
  for (std::size_t star = 0; star < tightest.size(); ++star) {
    const Binary& pair = tightest[star];
    const bool mutual = pair.first == star && tightest[pair.second].first == star;
    if (pair.energy > 0 && mutual) binaries.push_back(pair);
  }
  std::ranges::stable_sort(binaries, std::greater{}, &Binary::energy);
  return binaries;
}

}  // namespace warpstep::cluster
