#include "cluster/models/sphere.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

namespace warpstep::cluster {
namespace {

std::vector<double> draw_masses(const Sphere& sphere) {
  std::vector<double> masses(sphere.stars, sphere.solar_mass);
  if (!sphere.mass_function) return masses;
  const RandomStream stream(sphere.seed, Purpose::cluster_masses);
  for (std::uint32_t id = 0; id < masses.size(); ++id) {
    masses[id] *= sphere.mass_function->quantile(stream.uniform(0, id, 0));
  }
  return masses;
}

void draw_orbits(const Sphere& sphere, Purpose purpose, std::size_t count, Bodies& bodies) {
  const RandomStream stream(sphere.seed, purpose);
  for (std::uint32_t id = 0; id < count; ++id) {
    Draws draws(stream, id);
    const auto [radius, speed] =
        std::visit([&](const auto& profile) { return profile.draw(draws); }, sphere.profile);
    bodies.positions.push_back(radius * draws.direction());
    bodies.velocities.push_back(speed * draws.direction());
  }
}

/// The stars come first, and have these shares of the mass.
void recentre(std::vector<Vec3d>& values, std::span<const double> shares) {
  Vec3d mean{};
  for (std::size_t star = 0; star < shares.size(); ++star)
    mean = mean + shares[star] * values[star];
  // A lone star says nothing of where the tracers are.
  const std::size_t moved = shares.size() == 1 ? 1 : values.size();
  for (Vec3d& value : std::span(values).first(moved)) value = value - mean;
}

double kinetic_energy(const Bodies& bodies, std::span<const double> shares) {
  double twice = 0;
  for (std::size_t star = 0; star < shares.size(); ++star) {
    twice += shares[star] * dot(bodies.velocities[star], bodies.velocities[star]);
  }
  return twice / 2;
}

double potential_energy(const Bodies& bodies, std::span<const double> shares, const Device& device,
                        const GivesUp& gives_up, parallel::Communicator* ranks) {
  std::vector<Source> sources(shares.size());
  std::vector<Target> targets(shares.size());
  for (std::uint32_t star = 0; star < shares.size(); ++star) {
    sources[star].orbit.position = targets[star].position = bodies.positions[star];
    sources[star].label = targets[star].label = static_cast<std::int32_t>(star);
    sources[star].mass = shares[star];
    sources[star].slot = star;
  }
  const auto sum = make_interruptible_sum(device, gives_up, ranks);
  sum->store(sources);
  sum->begin(sources.size(), 0, 0, targets, Watch::none);
  const std::span<const Force> forces = sum->finish();
  double twice = 0;
  for (std::size_t star = 0; star < shares.size(); ++star) {
    twice += shares[star] * forces[star].potential;
  }
  return twice / 2;
}

}  // namespace

Bodies realise(const Sphere& sphere, const std::optional<Device>& device, const GivesUp& gives_up,
               parallel::Communicator* ranks) {
  std::vector<double> shares = draw_masses(sphere);
  const double drawn_mass = std::accumulate(shares.begin(), shares.end(), 0.0);
  const double mass = sphere.total_mass.value_or(drawn_mass);
  for (double& share : shares) share /= drawn_mass;

  Bodies bodies;
  draw_orbits(sphere, Purpose::cluster_stars, sphere.stars, bodies);
  draw_orbits(sphere, Purpose::cluster_tracers, sphere.tracers, bodies);
  recentre(bodies.positions, shares);
  recentre(bodies.velocities, shares);

  const bool exact = device && sphere.stars > 1;
  const double kinetic = exact ? kinetic_energy(bodies, shares) : 0.25;
  const double potential =
      exact ? potential_energy(bodies, shares, *device, gives_up, ranks) : -0.5;
  const double length = -2 * potential * sphere.virial_radius;
  const double speed = std::sqrt(sphere.virial_ratio / (2 * kinetic) *
                                 sphere.gravitational_constant * mass / sphere.virial_radius);
  for (Vec3d& position : bodies.positions) position = sphere.position + length * position;
  for (Vec3d& velocity : bodies.velocities) velocity = sphere.velocity + speed * velocity;
  bodies.masses.resize(sphere.stars + sphere.tracers);
  std::ranges::transform(shares, bodies.masses.begin(), [&](double share) { return share * mass; });
  return bodies;
}

}  // namespace warpstep::cluster
