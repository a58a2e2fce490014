#include "md/velocities.hpp"

#include <cmath>
#include <numeric>

#include "core/philox.hpp"

namespace warpstep::md {

std::vector<Vec3d> draw_velocities(std::span<const double> masses, int dimensions,
                                   double temperature, std::uint64_t seed, std::int64_t step) {
  const std::size_t count = masses.size();
  std::vector<Vec3d> velocities(count);
  if (count < 2 || temperature == 0) return velocities;

  const RandomStream stream(seed, Purpose::start_velocities);
  Vec3d momentum{};
  for (std::uint32_t id = 0; id < count; ++id) {
    const auto [x, y] = stream.normals(step, id, 0);
    const double z = dimensions == 3 ? stream.normals(step, id, 1)[0] : 0;
    velocities[id] = 1 / std::sqrt(masses[id]) * Vec3d{x, y, z};
    momentum = momentum + masses[id] * velocities[id];
  }
  const Vec3d drift = 1 / std::accumulate(masses.begin(), masses.end(), 0.0) * momentum;
  for (Vec3d& velocity : velocities) velocity = velocity - drift;
  scale_velocities(velocities, masses, dimensions * static_cast<double>(count - 1) * temperature);
  return velocities;
}

void scale_velocities(std::span<Vec3d> velocities, std::span<const double> masses,
                      double twice_kinetic) {
  double present = 0;
  for (std::size_t id = 0; id < velocities.size(); ++id) {
    present += masses[id] * dot(velocities[id], velocities[id]);
  }
  if (present == 0) return;
  const double scale = std::sqrt(twice_kinetic / present);
  for (Vec3d& velocity : velocities) velocity = scale * velocity;
}

}  // namespace warpstep::md
