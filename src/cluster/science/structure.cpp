#include "cluster/science/structure.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpstep::cluster {
namespace {

/// For each star, up to a common factor that makes the largest 1.
std::vector<double> local_densities(const Stars& stars, std::span<const Neighbors> neighbors,
                                    double softening) {
  const auto reach = [&](const Neighbors& around) {
    return around.entries.back().distance_squared + softening * softening;
  };
  const double least = reach(std::ranges::min(neighbors, {}, reach));
  std::vector<double> densities(neighbors.size());
  for (std::size_t star = 0; star < neighbors.size(); ++star) {
    const Neighbors& around = neighbors[star];
    if (around.count < Neighbors::most) {
      densities[star] = stars.members[star].mass;
      continue;
    }
    // The sixth neighbour sets the volume, and only the five inside it count: that has no bias.
    for (const Neighbors::Entry& inside : std::span(around.entries).first(Neighbors::most - 1)) {
      densities[star] += stars.members[inside.star].mass;
    }
    if (reach(around) > least) densities[star] *= std::pow(least / reach(around), 1.5);
  }
  const double largest = std::ranges::max(densities);
  for (double& density : densities) density /= largest;
  return densities;
}

std::vector<double> lagrangian_radii(const Stars& stars, Vec3d center,
                                     std::span<const double> fractions) {
  struct Shell {
    double radius, mass;
  };
  std::vector<Shell> shells;
  shells.reserve(stars.members.size());
  for (const Star& star : stars.members) {
    shells.push_back({std::sqrt(dot(star.position - center, star.position - center)), star.mass});
  }
  std::ranges::sort(shells, {}, &Shell::radius);
  double enclosed = 0;
  for (Shell& shell : shells) shell.mass = enclosed += shell.mass;

  std::vector<double> radii;
  for (const double fraction : fractions) {
    // Rounding must not decide whether half of ten equal stars is five or six.
    const double wanted = fraction * enclosed * (1 - 1e-10);
    radii.push_back(std::ranges::lower_bound(shells, wanted, {}, &Shell::mass)->radius);
  }
  return radii;
}

/// A single star or a whole binary, whose inner motion is no sign of heat or of escape.
struct Object {
  double mass;
  Vec3d velocity;
  double potential;
  double density;
};

std::vector<Object> join_binaries(const Stars& stars, std::span<const Binary> binaries,
                                  std::span<const double> densities) {
  std::vector<Object> objects;
  objects.reserve(stars.members.size());
  for (const Star& star : stars.members) {
    objects.push_back({star.mass, star.velocity, star.potential, densities[objects.size()]});
  }
  for (const Binary& binary : binaries) {
    const Object one = objects[binary.first];
    const Object other = std::exchange(objects[binary.second], {});
    const double mass = one.mass + other.mass;
    const double energy = one.mass * one.potential + other.mass * other.potential;
    objects[binary.first] = {
        .mass = mass,
        .velocity = one.mass / mass * one.velocity + other.mass / mass * other.velocity,
        .potential = (energy - 2 * binary.mutual_energy) / mass,
        .density = one.density + other.density};
  }
  std::erase_if(objects, [](const Object& object) { return object.mass == 0; });
  return objects;
}

/// The sum of the weights, and the mean velocity under them.
template <class Weight>
std::pair<double, Vec3d> mean_velocity(std::span<const Object> objects, Weight weight_of) {
  double total = 0;
  Vec3d sum{};
  for (const Object& object : objects) {
    const double weight = weight_of(object);
    total += weight;
    sum = sum + weight * object.velocity;
  }
  return {total, total > 0 ? 1 / total * sum : sum};
}

double bound_mass(std::span<const Object> objects) {
  if (objects.size() == 1) return objects.front().mass;
  // The frame is that of the bound stars themselves, found from that of the core: tidal tails can
  // carry the centre of mass anywhere.
  constexpr int rounds = 4;
  Vec3d frame = mean_velocity(objects, [](const Object& object) { return object.density; }).second;
  double mass = 0;
  for (int round = 0; round < rounds; ++round) {
    const auto bound = mean_velocity(objects, [frame](const Object& object) {
      const Vec3d motion = object.velocity - frame;
      return dot(motion, motion) / 2 + object.potential < 0 ? object.mass : 0.0;
    });
    mass = bound.first;
    if (mass > 0) frame = bound.second;
  }
  return mass;
}

double thermal_energy(std::span<const Object> objects) {
  double twice = 0;
  for (const Object& object : objects) twice += object.mass * dot(object.velocity, object.velocity);
  return twice / (3 * static_cast<double>(objects.size()));
}

}  // namespace

Structure measure_structure(const Stars& stars, const ForceLaw& law,
                            std::span<const double> mass_fractions) {
  if (stars.members.empty())
    return {.lagrangian_radii = std::vector<double>(mass_fractions.size())};
  const std::vector<Neighbors> neighbors = StarTree(stars.members).neighbors();
  const std::vector<double> densities = local_densities(stars, neighbors, law.softening);

  double weights = 0;
  Vec3d center{};
  for (std::size_t star = 0; star < densities.size(); ++star) {
    weights += densities[star];
    center = center + densities[star] * stars.members[star].position;
  }
  center = 1 / weights * center;

  double squared_weights = 0;
  double spread = 0;
  for (std::size_t star = 0; star < densities.size(); ++star) {
    const Vec3d weighted = densities[star] * (stars.members[star].position - center);
    squared_weights += densities[star] * densities[star];
    spread += dot(weighted, weighted);
  }

  std::vector<Binary> binaries = find_binaries(stars, neighbors, law);
  const std::vector<Object> objects = join_binaries(stars, binaries, densities);
  return {.virial_ratio =
              stars.potential_energy < 0 ? stars.kinetic_energy / -stars.potential_energy : 0,
          .center = stars.position + center,
          .core_radius = std::sqrt(spread / squared_weights),
          .lagrangian_radii = lagrangian_radii(stars, center, mass_fractions),
          .bound_mass = bound_mass(objects),
          .thermal_energy = thermal_energy(objects),
          .binaries = std::move(binaries)};
}

}  // namespace warpstep::cluster
