#include "md/reference.hpp"

#include <cmath>

namespace warpstep::test {
namespace {

struct Term {
  double energy, force;
};

Term lennard_jones(double r, double epsilon, double sigma) {
  const double power6 = std::pow(sigma / r, 6);
  return {4 * epsilon * (power6 * power6 - power6),
          24 * epsilon * (2 * power6 * power6 - power6) / r};
}

Term shifted(double r, const md::PairInteraction& pair) {
  Term term = lennard_jones(r, pair.parameters[0], pair.parameters[1]);
  const Term edge = lennard_jones(pair.cutoff, pair.parameters[0], pair.parameters[1]);
  if (pair.shift != md::Shift::none) term.energy -= edge.energy;
  if (pair.shift == md::Shift::force) {
    term.energy += (r - pair.cutoff) * edge.force;
    term.force -= edge.force;
  }
  return term;
}

/// Right for every separation within half the box's perpendicular width.
Vec3d nearest_image(const Box& box, Vec3d apart) {
  const Vec3d fractions = box.to_fractions(apart);
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (box.periodic[axis]) apart = apart - std::round(fractions[axis]) * box.edge(axis);
  }
  return apart;
}

}  // namespace

Reference all_pairs(const Configuration& system, const std::vector<md::PairInteraction>& pairs) {
  const Box box = system.box.value_or(Box{});
  Reference out{.forces = std::vector<Vec3d>(system.size())};
  for (std::size_t i = 0; i < system.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const Vec3d d = nearest_image(box, system.positions[i] - system.positions[j]);
      const double r = std::sqrt(dot(d, d));
      for (const md::PairInteraction& pair : pairs) {
        double scale = 1;
        if (pair.sizing == md::Sizing::scale) {
          const double one = system.diameters[i], other = system.diameters[j];
          scale =
              (one + other) / 2 * (1 - pair.nonadditivity * std::abs(one - other)) / pair.reference;
        }
        const std::size_t a = system.types[i], b = system.types[j];
        const bool applies = (pair.first_type == a && pair.second_type == b) ||
                             (pair.first_type == b && pair.second_type == a);
        if (!applies || r >= scale * pair.cutoff || pair.parameters[0] == 0) continue;
        Term term = shifted(r / scale, pair);
        term.force /= scale;
        const Vec3d f = term.force / r * d;
        out.energy += term.energy;
        out.energy_scale += std::abs(term.energy) + std::abs(term.force * r);
        out.forces[i] = out.forces[i] + f;
        out.forces[j] = out.forces[j] - f;
        const std::array parts = {d.x * f.x, d.y * f.y, d.z * f.z, d.x * f.y, d.x * f.z, d.y * f.z};
        for (std::size_t part = 0; part < parts.size(); ++part) out.virial[part] += parts[part];
      }
    }
  }
  return out;
}

Configuration verlet(Configuration system, const md::Stage& stage) {
  system.velocities.resize(system.size());
  system.masses.resize(system.size(), 1.0);
  std::vector<Vec3d> forces = all_pairs(system, stage.interactions.pairs).forces;
  const auto half_kick = [&] {
    for (std::size_t id = 0; id < system.size(); ++id) {
      system.velocities[id] = system.velocities[id] + stage.dt / 2 / system.masses[id] * forces[id];
    }
  };
  for (std::int64_t step = 0; step < stage.steps; ++step) {
    half_kick();
    for (std::size_t id = 0; id < system.size(); ++id) {
      system.positions[id] = system.positions[id] + stage.dt * system.velocities[id];
    }
    forces = all_pairs(system, stage.interactions.pairs).forces;
    half_kick();
  }
  return system;
}

Vec3d unwrapped(const Configuration& system, std::size_t id) {
  if (system.images.empty()) return system.positions[id];
  return system.positions[id] +
         system.box.value_or(Box{}).to_position(vec_cast<double>(system.images[id]));
}

double relative_error(const std::vector<Vec3d>& found, const std::vector<Vec3d>& expected) {
  double error2 = 0, size2 = 0;
  for (std::size_t id = 0; id < expected.size(); ++id) {
    const Vec3d difference = found.at(id) - expected[id];
    error2 += dot(difference, difference);
    size2 += dot(expected[id], expected[id]);
  }
  return std::sqrt(size2 > 0 ? error2 / size2 : error2);
}

}  // namespace warpstep::test
