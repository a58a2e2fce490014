#include "md/systems.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/philox.hpp"

namespace warpstep::test {

Box cube(double edge) { return {.lx = edge, .ly = edge, .lz = edge}; }

md::PairInteraction lj(std::size_t first_type, std::size_t second_type, double epsilon,
                       double sigma, double cutoff, md::Shift shift) {
  return {first_type, second_type, "lj", {epsilon, sigma}, cutoff, shift};
}

md::Stage nve(std::int64_t steps, std::vector<md::PairInteraction> pairs) {
  return {.dt = 0.005, .steps = steps, .seed = 1, .interactions = {.pairs = std::move(pairs)}};
}

md::Stage nvt(std::int64_t steps, double temperature, std::vector<md::PairInteraction> pairs) {
  return bathed(nve(steps, std::move(pairs)), md::Thermostat::nose_hoover, temperature);
}

md::Stage bathed(md::Stage stage, md::Thermostat thermostat, double temperature, double gamma) {
  stage.bath = {.thermostat = thermostat,
                .temperature = {temperature, temperature},
                .tau = 0.2,
                .gamma = {gamma, gamma},
                .cutoff = 1.5};
  return stage;
}

md::Stage at_pressure(md::Stage stage, double pressure, std::array<int, 3> pistons) {
  const md::Ramp held{pressure, pressure};
  stage.barostat = {.piston = pistons, .pressure = {held, held, held}, .tau = 2};
  return stage;
}

md::PairInteraction sized(md::PairInteraction pair, double nonadditivity) {
  pair.sizing = md::Sizing::scale;
  pair.nonadditivity = nonadditivity;
  return pair;
}

md::PairInteraction harmonic_spheres() { return {0, 0, "harmonic", {1, 1}, 1}; }

std::vector<md::PairInteraction> kob_andersen(md::Shift shift) {
  return {lj(0, 0, 1.0, 1.0, 2.5, shift), lj(0, 1, 1.5, 0.8, 2.0, shift),
          lj(1, 1, 0.5, 0.88, 2.2, shift)};
}

Configuration particles_at(const Box& box, std::vector<Vec3d> positions) {
  Configuration system;
  system.box = box;
  system.type_names = {"0"};
  system.types.resize(positions.size());
  system.positions = std::move(positions);
  return system;
}

Configuration melt(int cells) {
  const double spacing = std::cbrt(4 / 0.8442);
  std::vector<Vec3d> sites;
  for (int cell = 0; cell < cells * cells * cells; ++cell) {
    const Vec3d corner =
        vec_cast<double>(Vec3i{cell % cells, cell / cells % cells, cell / cells / cells});
    for (const Vec3d site : {Vec3d{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}) {
      sites.push_back(spacing * (corner + site));
    }
  }
  return with_temperature(particles_at(cube(cells * spacing), sites), 1.44);
}

Configuration scattered(const Box& box, std::size_t count, std::uint64_t seed, double gap) {
  const RandomStream random(seed, Purpose::start_types);
  std::vector<Vec3d> placed;
  for (std::uint64_t attempt = 0; placed.size() < count; ++attempt) {
    if (attempt > 1000 * count) throw std::logic_error("The box is too full to scatter in.");
    const Vec3d fractions{random.uniform(attempt, 0, 0) - 0.5, random.uniform(attempt, 1, 0) - 0.5,
                          random.uniform(attempt, 2, 0) - 0.5};
    const auto touches = [&](Vec3d other) {
      Vec3d apart = fractions - other;
      for (int axis = 0; axis < box.dimensions; ++axis) {
        apart[axis] -= apart[axis] > 0.5 ? 1 : apart[axis] < -0.5 ? -1 : 0;
      }
      apart = box.to_position(apart);
      return dot(apart, apart) < gap * gap;
    };
    if (std::ranges::none_of(placed, touches)) placed.push_back(fractions);
  }
  for (Vec3d& position : placed) position = box.to_position(position);
  return particles_at(box, placed);
}

Configuration with_types(Configuration system, std::size_t types) {
  system.type_names.clear();
  for (std::size_t type = 0; type < types; ++type)
    system.type_names.push_back(std::to_string(type));
  for (std::size_t id = 0; id < system.size(); ++id) system.types[id] = id % types;
  return system;
}

Configuration with_temperature(Configuration system, double temperature, std::uint64_t seed) {
  const RandomStream random(seed, Purpose::start_velocities);
  system.masses.resize(system.size(), 1.0);
  system.velocities.assign(system.size(), {});
  Vec3d momentum{};
  double mass = 0;
  for (std::uint32_t id = 0; id < system.size(); ++id) {
    for (int axis = 0; axis < system.box.value_or(Box{}).dimensions; ++axis) {
      system.velocities[id][axis] =
          std::sqrt(temperature / system.masses[id]) * random.normals(0, id, axis)[0];
    }
    momentum = momentum + system.masses[id] * system.velocities[id];
    mass += system.masses[id];
  }
  for (Vec3d& velocity : system.velocities) velocity = velocity - 1 / mass * momentum;
  return system;
}

Configuration with_diameters(Configuration system, double smallest, double largest) {
  const RandomStream random(1, Purpose::start_diameters);
  for (std::uint32_t id = 0; id < system.size(); ++id) {
    system.diameters.push_back(smallest + (largest - smallest) * random.uniform(0, id, 0));
  }
  return system;
}

Configuration in_box(Configuration system, const Box& box) {
  system.box = box;
  return system;
}

}  // namespace warpstep::test
