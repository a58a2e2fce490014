#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "cluster/simulation.hpp"
#include "support/devices.hpp"
#include "support/plans.hpp"

namespace warpstep::test {

inline double norm(Vec3d v) { return std::sqrt(dot(v, v)); }

inline void add_body(cluster::System& system, double mass, Vec3d position, Vec3d velocity) {
  system.bodies.masses.push_back(mass);
  system.bodies.positions.push_back(position);
  system.bodies.velocities.push_back(velocity);
}

/// Plummer's sphere in N-body units, after Aarseth, Hénon and Wielen 1974.
inline void add_plummer(cluster::System& system, std::size_t count, double mass, unsigned seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> normal;
  const auto direction = [&] {
    const Vec3d v{normal(random), normal(random), normal(random)};
    return 1 / norm(v) * v;
  };
  const double scale = 3 * std::acos(-1.0) / 16;
  for (std::size_t body = 0; body < count; ++body) {
    const double radius = 1 / std::sqrt(std::pow(0.999 * uniform(random), -2.0 / 3) - 1);
    double q = uniform(random);
    while (0.1 * uniform(random) > q * q * std::pow(1 - q * q, 3.5)) q = uniform(random);
    const double speed = q * std::sqrt(2 / scale) * std::pow(1 + radius * radius, -0.25);
    const Vec3d position = scale * radius * direction();
    add_body(system, mass, position, speed * direction());
  }
}

inline cluster::System plummer(std::size_t stars, std::size_t tracers = 0, unsigned seed = 1) {
  cluster::System system;
  system.softening = 1e-4;
  add_plummer(system, stars, 1 / static_cast<double>(stars), seed);
  add_plummer(system, tracers, 0, seed + 1);
  return system;
}

inline double energy(const cluster::Snapshot& snapshot) {
  return snapshot.kinetic_energy + snapshot.potential_energy + snapshot.field_energy +
         snapshot.merger_energy;
}

/// Two batches at a time, as `tune::drive` has them.
inline const cluster::Snapshot& run_to(cluster::Simulation& simulation, double time,
                                       const tune::Plan& plan, std::int64_t batch = 3000) {
  simulation.aim_at(time);
  while (!simulation.arrived()) {
    simulation.advance(batch, plan);
    simulation.advance(batch, plan);
    for (int each = 0; each < 2; ++each) {
      if (simulation.collect(true).value().failed) throw std::runtime_error("The plan failed.");
    }
  }
  return simulation.snapshot();
}

inline const cluster::Snapshot& run(cluster::Simulation& simulation) {
  return run_to(simulation, simulation.end_time(), simulation.proposal().guess);
}

class ClusterTest : public testing::TestWithParam<Setting> {
 protected:
  void SetUp() override { skip_without(GetParam().device); }

  static cluster::Simulation start(cluster::System system, const cluster::Stage& stage,
                                   int threads = 1) {
    system.precision = GetParam().precision;
    Device device = GetParam().device;
    if (auto* cpu = std::get_if<CpuDevice>(&device)) cpu->threads = threads;
    return {std::move(system), stage, device};
  }

  static cluster::Snapshot end_of(const cluster::System& system, const cluster::Stage& stage) {
    cluster::Simulation simulation = start(system, stage);
    return run(simulation);
  }

  static double by_precision(double mixed, double full) {
    return GetParam().precision == Precision::mixed ? mixed : full;
  }
};

/// The best vector target and the GPU: all but the sum over sources is the same on every target.
inline std::vector<Setting> best_settings() {
  std::vector<Setting> settings = every_setting();
  settings.erase(settings.begin() + 2, settings.end() - 2);
  return settings;
}

}  // namespace warpstep::test

#define WARPSTEP_CLUSTER_SUITE(Suite, settings)                         \
  INSTANTIATE_TEST_SUITE_P(Cluster, Suite, testing::ValuesIn(settings), \
                           testing::PrintToStringParamName())
