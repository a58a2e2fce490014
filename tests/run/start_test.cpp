#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "run/md/draws.hpp"
#include "run/md/lattice.hpp"

namespace warpstep::run {
namespace {

TEST(Lattices, HaveTheirDensityAndCoordinationAndKeepOffTheFaces) {
  const std::map<std::string_view, int> coordination = {
      {"fcc", 12}, {"bcc", 8}, {"sc", 6}, {"square", 4}, {"hexagonal", 6}};
  for (const UnitCell& cell : unit_cells()) {
    Lattice lattice{.cell = &cell, .cells = {3, 4, cell.dimensions == 3 ? 5 : 1}, .extent = {}};
    const Box box = lattice.extent = lattice.extent_at(0.7);
    const std::vector<Vec3d> sites = lattice.positions();
    EXPECT_NEAR(static_cast<double>(sites.size()) / box.volume(), 0.7, 1e-14);

    std::vector<double> distances;
    for (const Vec3d& site : sites) {
      Vec3d apart = box.to_fractions(site - sites[0]);
      for (int axis = 0; axis < 3; ++axis) {
        EXPECT_LT(std::abs(box.to_fractions(site)[axis]), 0.46);
        apart[axis] -= std::round(apart[axis]);
      }
      distances.push_back(dot(box.to_position(apart), box.to_position(apart)));
    }
    std::ranges::sort(distances);
    const auto nearest = [&](double distance) { return std::abs(distance - distances[1]) < 1e-9; };
    EXPECT_EQ(std::ranges::count_if(distances, nearest), coordination.at(cell.name)) << cell.name;
  }
}

RC_GTEST_PROP(Types, CountsAreWithinOneOfTheirShares,
              (std::uint8_t particles, std::uint64_t seed)) {
  auto weights = *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 10));
  weights.push_back(1);
  const double whole = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<double> fractions(weights.size());
  std::ranges::transform(weights, fractions.begin(), [&](int weight) { return weight / whole; });
  const std::vector<std::uint32_t> types = draw_types(fractions, particles, seed);
  RC_ASSERT(types.size() == particles);
  for (std::uint32_t type = 0; type < fractions.size(); ++type) {
    RC_ASSERT(std::abs(std::ranges::count(types, type) - fractions[type] * particles) < 1 - 1e-9);
  }
}

TEST(Types, EverySiteIsAsLikelyToHoldTheRareOne) {
  std::array<int, 5> hits{};
  for (std::uint64_t seed = 0; seed < 5000; ++seed) {
    const std::vector<std::uint32_t> types = draw_types(std::array{0.8, 0.2}, 5, seed);
    ++hits.at(std::ranges::find(types, 1) - types.begin());
  }
  for (const int count : hits) EXPECT_NEAR(count, 1000, 120);
}

RC_GTEST_PROP(Velocities, HaveNoMomentumAndExactlyTheTemperature, (bool flat, std::uint64_t seed)) {
  const double unit = *rc::gen::element(1.0, 6.6e-26);
  std::vector<double> masses(*rc::gen::inRange(2, 200));
  for (double& mass : masses) mass = unit * *rc::gen::inRange(1, 1000);
  const int dimensions = flat ? 2 : 3;
  const std::vector<Vec3d> velocities = draw_velocities(masses, dimensions, 1.5 * unit, seed);
  Vec3d momentum{};
  double twice_kinetic = 0;
  for (std::size_t id = 0; id < masses.size(); ++id) {
    RC_ASSERT((velocities[id].z == 0) == flat);
    momentum = momentum + masses[id] / unit * velocities[id];
    twice_kinetic += masses[id] / unit * dot(velocities[id], velocities[id]);
  }
  RC_ASSERT(dot(momentum, momentum) < 1e-20);
  RC_ASSERT(std::abs(twice_kinetic / (dimensions * (masses.size() - 1)) - 1.5) < 1e-12);
}

TEST(Velocities, AreNormalWithEqualEnergyForEachMassAndAxis) {
  std::vector<double> masses(40'000, 1.0);
  std::fill(masses.begin() + 20'000, masses.end(), 50.0);
  const std::vector<Vec3d> velocities = draw_velocities(masses, 3, 2.0, 7);
  for (const std::size_t first : {0, 20'000}) {
    for (int axis = 0; axis < 3; ++axis) {
      double second_moment = 0;
      double fourth_moment = 0;
      for (std::size_t id = first; id < first + 20'000; ++id) {
        const double square = masses[id] * velocities[id][axis] * velocities[id][axis] / 2.0;
        second_moment += square / 20'000;
        fourth_moment += square * square / 20'000;
      }
      EXPECT_NEAR(second_moment, 1, 0.04);
      EXPECT_NEAR(fourth_moment, 3, 0.3);
    }
  }
}

}  // namespace
}  // namespace warpstep::run
