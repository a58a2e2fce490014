#include "md/workload.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fixed_point.hpp"
#include "md/census.hpp"
#include "md/frame.hpp"
#include "md/geometry.hpp"

namespace warpstep::md {
namespace {

/// The density around a few particles. A lattice's shells make the count rough, so the mean density
/// stands unless the particles are clearly more crowded than that.
double felt_density(const State& state, double cutoff) {
  const double mean = static_cast<double>(state.size()) / state.frame.volume();
  const double radius = std::min(1.2 * cutoff, smallest_width(state.frame) / 2);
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

/// The one cutoff under which lists would grow as fast with the skin.
double usual_cutoff(const CutoffMoments& cutoffs, int dimensions, double max_cutoff) {
  if (cutoffs.means[0] == 0) return max_cutoff;
  const double usual = cutoffs.means[dimensions] / cutoffs.means[dimensions - 1];
  // The longest is a round number, and gives round skins.
  return usual > 0.75 * max_cutoff ? max_cutoff : usual;
}

/// The stage's hottest bath. Its thermostat is `none` if there is no bath.
const Bath& hottest_bath(const Stage& stage) {
  const Bath* hottest = &stage.bath;
  for (const auto& [group, bath] : stage.group_baths) {
    if (hottest->thermostat == Thermostat::none ||
        bath.temperature.from > hottest->temperature.from) {
      hottest = &bath;
    }
  }
  return *hottest;
}

/// The mean of the squared distance that a particle moves in a step.
double mean_move2(const State& state, const Stage& stage) {
  const Units& units = state.units;
  const Bath& bath = hottest_bath(stage);
  const double dt = stage.dt / units.time;
  const double temperature = bath.thermostat == Thermostat::none ? 0.0 : bath.temperature.from;
  const double thermal = state.frame.dimensions * temperature / units.energy();
  double sum = 0;
  for (std::size_t id = 0; id < state.size(); ++id) {
    if (bath.thermostat == Thermostat::brownian) {
      sum += 2 * thermal * dt / (bath.gamma[state.types[id]] * units.time / units.mass);
    } else if (temperature > 0) {
      sum += thermal / state.masses[id] * dt * dt;
    } else {
      sum += dot(state.velocities[id], state.velocities[id]) * dt * dt;
    }
  }
  return sum / std::max(1.0, static_cast<double>(state.size()));
}

double step_length(const State& state, const Stage& stage, const Integrator& integrator) {
  // A minimisation starts from rest, whatever the velocities were.
  const double free = integrator.minimizes ? 0.0 : std::sqrt(mean_move2(state, stage));
  return integrator.max_move > 0 ? std::min(free, integrator.max_move) : free;
}

double skin_per_step(const State& state, const Integrator& integrator, double max_cutoff) {
  const std::int64_t left = integrator.first_step + integrator.steps - state.step;
  if (!integrator.follows_goal || left <= 0) return 0;
  const Edges frame = edges_of(state.frame);
  const Edges next = between(frame, integrator.frame_goal, 1 / static_cast<double>(left));
  return std::max(0.0, -2 * leash(frame, next, 0, max_cutoff));
}

}  // namespace

Workload make_workload(const State& state, const PairTable& pairs, const Stage& stage,
                       const Integrator& integrator) {
  const CutoffMoments cutoffs = Census(state, pairs).cutoffs();
  const double usual = usual_cutoff(cutoffs, state.frame.dimensions, pairs.max_cutoff);
  const Exclusions& exclusions = stage.exclusions;
  Workload workload{.particles = static_cast<std::int64_t>(state.size()),
                    .frame = state.frame,
                    .max_cutoff = pairs.max_cutoff,
                    .density = felt_density(state, usual),
                    .step_length = step_length(state, stage, integrator),
                    .diffuses = hottest_bath(stage).thermostat == Thermostat::brownian,
                    .skin_per_step = skin_per_step(state, integrator, pairs.max_cutoff),
                    .precision = state.precision,
                    .form = pairs.form,
                    .plain = integrator.plain,
                    .deforms = integrator.deforms(),
                    .excludes = exclusions.bonds_apart != std::array<bool, 3>{} ||
                                exclusions.same_body || exclusions.same_molecule ||
                                !exclusions.pairs.empty(),
                    .cutoffs = cutoffs,
                    .usual_cutoff = usual,
                    .length_unit = state.units.length};
  workload.neighbors = expected_neighbors(workload, 0);
  return workload;
}

double expected_neighbors(const Workload& workload, double skin) {
  return expected_neighbors(workload, workload.cutoffs, skin);
}

double expected_neighbors(const Workload& workload, const CutoffMoments& cutoffs, double skin) {
  return std::min(workload.density * cutoffs.volume(skin, workload.frame.dimensions),
                  static_cast<double>(workload.particles));
}

}  // namespace warpstep::md
