#include "md/workload.hpp"

#include <algorithm>
#include <cmath>

#include "core/fixed_point.hpp"
#include "md/frame.hpp"
#include "md/geometry.hpp"

namespace warpstep::md {
namespace {

/// The density around a few particles. A lattice's shells make the count rough, so the mean density
/// stands unless the particles are clearly more crowded than that.
double felt_density(const State& state, double max_cutoff) {
  const double mean = static_cast<double>(state.size()) / state.frame.volume();
  const double radius = std::min(1.2 * max_cutoff, smallest_width(state.frame) / 2);
  if (radius == 0 || state.size() == 0) return mean;

  constexpr std::size_t most_samples = 12;
  const std::size_t stride = (state.size() + most_samples - 1) / most_samples;
  const double reach_x = radius / state.frame.width(0) * 0x1p64;
  double samples = 0, neighbors = 0;
  for (std::size_t sample = stride / 2; sample < state.size(); sample += stride) {
    samples += 1;
    for (std::size_t other = 0; other < state.size(); ++other) {
      const auto along_x = static_cast<double>(
          wrapping_subtract(state.coordinates[other].x, state.coordinates[sample].x));
      if (std::abs(along_x) > reach_x || other == sample) continue;
      const Vec3d apart = separation(state, sample, other);
      if (dot(apart, apart) < radius * radius) neighbors += 1;
    }
  }
  const double local = neighbors / samples / ball_volume(radius, state.frame.dimensions);
  return local > 1.3 * mean ? local : mean;
}

double mean_speed2(const State& state, const Stage& stage) {
  const double temperature = stage.method == Method::nvt ? stage.temperature.from : 0.0;
  const double thermal = state.frame.dimensions * temperature / state.units.energy();
  double now = 0, thermostatted = 0;
  for (std::size_t id = 0; id < state.size(); ++id) {
    now += dot(state.velocities[id], state.velocities[id]);
    thermostatted += thermal / state.masses[id];
  }
  return (temperature > 0 ? thermostatted : now) / std::max(1.0, static_cast<double>(state.size()));
}

}  // namespace

Workload make_workload(const State& state, const PairTable& pairs, const Stage& stage) {
  return {.particles = static_cast<std::int64_t>(state.size()),
          .frame = state.frame,
          .max_cutoff = pairs.max_cutoff,
          .density = felt_density(state, pairs.max_cutoff),
          .step_length = std::sqrt(mean_speed2(state, stage)) * stage.dt / state.units.time,
          .precision = state.precision,
          .form = pairs.form,
          .length_unit = state.units.length};
}

}  // namespace warpstep::md
