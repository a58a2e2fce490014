#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "cluster/models/sphere.hpp"
#include "cluster/science/conservation.hpp"
#include "cluster/science/hosts.hpp"
#include "cluster/science/structure.hpp"
#include "cpu/targets.hpp"
#include "run/timeline.hpp"

namespace warpstep::cluster {
namespace {

Device cpu(int threads = 1) { return CpuDevice{vector_targets().front(), threads}; }

double length(Vec3d vector) { return std::sqrt(dot(vector, vector)); }

Snapshot without_energies(const Bodies& bodies) {
  Snapshot snapshot;
  snapshot.bodies = bodies;
  snapshot.gone.resize(bodies.size());
  snapshot.potentials.resize(bodies.size());
  for (const double mass : bodies.masses) snapshot.is_tracer.push_back(mass == 0);
  return snapshot;
}

/// By the plain sum over all pairs.
Snapshot snapshot_of(const Bodies& bodies, ForceLaw law = {}) {
  Snapshot snapshot = without_energies(bodies);
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    for (std::size_t j = 0; j < bodies.size(); ++j) {
      if (i == j || bodies.masses[i] == 0 || bodies.masses[j] == 0) continue;
      const double distance =
          std::hypot(length(bodies.positions[i] - bodies.positions[j]), law.softening);
      snapshot.potentials[i] -= law.gravitational_constant * bodies.masses[j] / distance;
    }
    snapshot.potential_energy += bodies.masses[i] / 2 * snapshot.potentials[i];
    snapshot.kinetic_energy +=
        bodies.masses[i] / 2 * dot(bodies.velocities[i], bodies.velocities[i]);
  }
  return snapshot;
}

Structure structure_of(const Snapshot& snapshot, ForceLaw law = {}) {
  return measure_structure(Stars(snapshot), law, std::array{0.1, 0.5, 0.9});
}

void add(Bodies& bodies, double mass, Vec3d position, Vec3d velocity) {
  bodies.masses.push_back(mass);
  bodies.positions.push_back(position);
  bodies.velocities.push_back(velocity);
}

/// The median radius and the kinetic energy of a profile's own draws, before any scaling.
template <class Profile>
std::pair<double, double> sample(const Profile& profile) {
  constexpr std::uint32_t count = 100'000;
  std::vector<double> radii;
  double kinetic = 0;
  for (std::uint32_t id = 0; id < count; ++id) {
    Draws draws(RandomStream(1, Purpose::cluster_stars), id);
    const auto [radius, speed] = profile.draw(draws);
    radii.push_back(radius);
    kinetic += speed * speed / 2 / count;
  }
  std::ranges::nth_element(radii, radii.begin() + count / 2);
  return {radii[count / 2], kinetic};
}

TEST(Models, PlummerHasThePublishedHalfMassRadiusAndEnergy) {
  const auto [half_mass_radius, kinetic] = sample(Plummer{});
  EXPECT_NEAR(half_mass_radius, 0.7686, 0.008);
  EXPECT_NEAR(kinetic, 0.25, 0.002);
}

TEST(Models, KingHasThePublishedConcentrations) {
  // King, AJ 71, 64 (1966): the logarithm of the tidal radius over the core radius.
  for (const auto& [w0, concentration] :
       {std::pair{3.0, 0.672}, {5.0, 1.029}, {7.0, 1.528}, {9.0, 2.119}, {12.0, 2.739}}) {
    const King king(w0);
    EXPECT_NEAR(std::log10(king.tidal_radius() / king.core_radius()), concentration, 0.001) << w0;
  }
}

TEST(Models, KingHasThePublishedRadiiAndIsInEquilibrium) {
  // Gürkan, Freitag and Rasio, ApJ 604, 632 (2004), in virial radii.
  for (const auto& [w0, tidal, half_mass] : {std::array{1.0, 2.568, 0.858},
                                             {3.0, 3.134, 0.839},
                                             {6.0, 5.464, 0.804},
                                             {9.0, 8.353, 0.980}}) {
    const King king(w0);
    const auto [half_mass_radius, kinetic] = sample(king);
    EXPECT_NEAR(king.tidal_radius(), tidal, 0.003) << w0;
    EXPECT_NEAR(half_mass_radius / half_mass, 1, 0.015) << w0;
    EXPECT_NEAR(kinetic, 0.25, 0.003) << w0;
  }
  for (const double w0 : {King::shallowest, King::deepest}) {
    EXPECT_NEAR(sample(King(w0)).second, 0.25, 0.003) << w0;
  }
}

TEST(Models, MassFunctionsHaveTheirSlopesAndNoSteps) {
  // The mass and dN/dm at a quantile.
  const auto at = [](const MassFunction& function, double fraction) {
    return std::pair(function.quantile(fraction), 2e-7 / (function.quantile(fraction + 1e-7) -
                                                          function.quantile(fraction - 1e-7)));
  };
  const auto salpeter = MassFunction::salpeter(0.1, 100);
  const auto kroupa = MassFunction::kroupa(0.01, 100);
  const auto kroupa_law = [](double mass) {
    return std::min(
        {std::pow(mass, -0.3) / 0.08, std::pow(mass, -1.3), 0.5 * std::pow(mass, -2.3)});
  };
  const auto salpeter_law = [](double mass) { return std::pow(mass, -2.35); };
  const auto ratio = [&](const MassFunction& function, auto law, double fraction) {
    const auto [mass, density] = at(function, fraction);
    return density / law(mass);
  };
  for (const double fraction : {0.01, 0.3, 0.6, 0.8, 0.9, 0.999}) {
    EXPECT_NEAR(ratio(salpeter, salpeter_law, fraction) / ratio(salpeter, salpeter_law, 0.5), 1,
                1e-5);
    EXPECT_NEAR(ratio(kroupa, kroupa_law, fraction) / ratio(kroupa, kroupa_law, 0.5), 1, 1e-5);
  }
  EXPECT_NEAR(kroupa.quantile(0), 0.01, 1e-15);
  EXPECT_NEAR(kroupa.quantile(1), 100, 1e-10);
  EXPECT_NEAR(MassFunction::kroupa(1, 2).quantile(0), 1, 1e-15);
}

TEST(Models, ASphereHasExactlyItsMassRadiusRatioAndPlace) {
  for (const std::size_t count : {2, 3, 257}) {
    const Sphere sphere{.profile = King(6),
                        .stars = count,
                        .seed = 3,
                        .mass_function = MassFunction::kroupa(0.08, 100),
                        .total_mass = 2e33,
                        .gravitational_constant = 6.674e-11,
                        .virial_radius = 3e16,
                        .virial_ratio = 0.3,
                        .position = {1e17, 0, -2e17},
                        .velocity = {0, 2e4, 0}};
    const Stars stars(snapshot_of(realise(sphere, cpu()), {.gravitational_constant = 6.674e-11}));
    EXPECT_NEAR(stars.mass / 2e33, 1, 1e-14);
    EXPECT_NEAR(stars.potential_energy / (6.674e-11 * 4e66 / 6e16), -1, 1e-12);
    EXPECT_NEAR(stars.kinetic_energy / stars.potential_energy, -0.3, 1e-12);
    EXPECT_LT(length(stars.position - sphere.position), 1e-13 * 3e16);
    EXPECT_LT(length(stars.velocity - sphere.velocity), 1e-13 * 2e4);
  }
}

TEST(Models, TracersAndThreadsChangeNoStar) {
  for (const std::size_t count : {0, 1, 2, 300}) {
    const Bodies alone = realise({.stars = count, .seed = 7}, cpu());
    Bodies traced = realise({.stars = count, .tracers = 50, .seed = 7}, cpu(3));
    ASSERT_EQ(traced.size(), count + 50);
    EXPECT_EQ(traced.masses.back(), 0);
    EXPECT_TRUE(std::isfinite(length(traced.positions.back()) + length(traced.velocities.back())));
    traced.positions.resize(count);
    traced.velocities.resize(count);
    EXPECT_EQ(traced.positions, alone.positions);
    EXPECT_EQ(traced.velocities, alone.velocities);
  }
}

RC_GTEST_PROP(Science, TheTreeFindsTheNeighborsThatASortDoes, ()) {
  // On a coarse grid, so that many stars tie or coincide.
  std::vector<Star> stars(*rc::gen::inRange(0, 150));
  for (Star& star : stars) {
    for (int axis = 0; axis < 3; ++axis) star.position[axis] = *rc::gen::inRange(0, 9);
  }
  const std::vector<Neighbors> neighbors = StarTree(stars).neighbors();
  for (std::size_t star = 0; star < stars.size(); ++star) {
    const auto distance_squared = [&](const Star& other) {
      return dot(other.position - stars[star].position, other.position - stars[star].position);
    };
    std::vector<double> sorted(stars.size());
    std::ranges::transform(stars, sorted.begin(), distance_squared);
    std::ranges::sort(sorted);
    RC_ASSERT(neighbors[star].count == std::min(Neighbors::most, stars.size() - 1));
    for (std::size_t rank = 0; rank < neighbors[star].count; ++rank) {
      const std::size_t found = neighbors[star].entries[rank].star;
      RC_ASSERT(found != star && distance_squared(stars[found]) == sorted[rank + 1]);
    }
  }
}

TEST(Science, APlummerSphereHasItsLagrangianAndCoreRadiiAboutItsCentre) {
  Bodies bodies = realise({.stars = 30'000, .seed = 1, .position = {1e6, 0, 0}}, std::nullopt);
  add(bodies, 0.01, {2e6, 0, 0}, {});  // It moves the centre of mass by 10^4.
  const Structure structure = structure_of(without_energies(bodies));
  EXPECT_LT(length(structure.center - Vec3d{1e6, 0, 0}), 0.03);
  for (const auto& [index, fraction] : {std::pair{0, 0.1}, {1, 0.5}, {2, 0.9}}) {
    const double radius =
        Plummer::scale_radius / std::sqrt(std::pow(1.01 * fraction, -2.0 / 3) - 1);
    EXPECT_NEAR(structure.lagrangian_radii[index] / radius, 1, 0.03);
  }
  // The mean of r² under the weight rho² dm is 0.3 of the scale radius squared.
  EXPECT_NEAR(structure.core_radius / Plummer::scale_radius, std::sqrt(0.3), 0.03);
}

TEST(Science, NoStarOneStarAndCoincidentStarsHaveFiniteStructure) {
  Bodies bodies;
  add(bodies, 0, {5, 5, 5}, {1, 0, 0});
  const Structure none = structure_of(snapshot_of(bodies));
  EXPECT_EQ(none.lagrangian_radii, std::vector<double>(3));
  EXPECT_EQ(none.bound_mass, 0);
  EXPECT_FALSE(find_hosts(snapshot_of(bodies), 1)[0]);

  for (int stars = 1; stars <= 20; ++stars) {
    add(bodies, 2, {1, 2, 3}, {0, 7, 0});
    const Structure heap =
        structure_of(snapshot_of(bodies, {.softening = 0.1}), {.softening = 0.1});
    EXPECT_EQ(heap.center, (Vec3d{1, 2, 3}));
    EXPECT_EQ(heap.core_radius, 0);
    EXPECT_EQ(heap.virial_ratio, 0);
    EXPECT_EQ(heap.bound_mass, 2 * stars);
  }
}

TEST(Science, AHardBinaryIsFoundWithItsElementsAndStaysBoundAsAWhole) {
  Bodies bodies = realise({.stars = 200, .seed = 2}, cpu());
  const Structure before = structure_of(snapshot_of(bodies));
  // At the apocentre of a = 1e-6 and e = 0.5, where each is far faster than the cluster's escape.
  const double speed = std::sqrt(0.004 / 1e-6 / 3);
  add(bodies, 0.003, {0.1, 0, 0}, {0, 0.5 - speed / 4, 0});
  add(bodies, 0.001, {0.1 + 1.5e-6, 0, 0}, {0, 0.5 + 3 * speed / 4, 0});
  const Structure after = structure_of(snapshot_of(bodies));
  const Binary& hardest = after.binaries.at(0);
  EXPECT_EQ(hardest.first, 200U);
  EXPECT_EQ(hardest.second, 201U);
  EXPECT_NEAR(hardest.a, 1e-6, 1e-15);
  EXPECT_NEAR(hardest.e, 0.5, 1e-9);
  EXPECT_NEAR(hardest.energy, 1.5, 1e-9);
  EXPECT_NEAR(after.thermal_energy, 1.0 / (6 * 200), 0.05 / (6 * 200));
  EXPECT_NEAR(after.bound_mass, before.bound_mass + 0.004, 1e-12);
}

TEST(Science, AFastStreamIsNotBoundAndUnbindsNothing) {
  Bodies bodies =
      realise({.profile = King(5), .stars = 300, .seed = 1, .velocity = {50, 0, 0}}, cpu());
  for (int star = 1; star <= 300; ++star)
    add(bodies, 1.0 / 300, {1e3 + 10 * star, 0, 0}, {0, 10.0 + star, 0});
  EXPECT_NEAR(structure_of(snapshot_of(bodies)).bound_mass, 1, 0.011);
}

TEST(Science, ErrorsAreRelativeToTheStartAndPardonAddedEnergy) {
  Bodies bodies;
  add(bodies, 1, {-1, 0, 0}, {0, -0.5, 0});
  add(bodies, 1, {1, 0, 0}, {0, 0.5, 0});
  Conservation conservation(snapshot_of(bodies));  // K = 1/4, U = -1/2, M = I = 2.
  bodies.velocities[1].y = 0.6;
  const Snapshot kicked = snapshot_of(bodies);
  const Errors errors = conservation.errors(kicked, Stars(kicked));
  EXPECT_NEAR(errors.energy, 0.055 / 0.25, 1e-14);
  EXPECT_NEAR(errors.momentum, 0.1 / std::sqrt(3), 1e-14);
  EXPECT_NEAR(errors.angular_momentum, 0.1 / std::sqrt(3), 1e-14);
  conservation.add_energy(0.055);
  EXPECT_NEAR(conservation.errors(kicked, Stars(kicked)).energy, 0, 1e-14);
}

TEST(Science, AMoonBelongsToItsPlanetAndACometToItsSun) {
  Bodies bodies;
  add(bodies, 1, {}, {});
  for (int planet = 1; planet <= 9; ++planet)
    add(bodies, 1e-3, {1, 0.2 * (planet - 1), 0}, {0, 1, 0});
  add(bodies, 0, {1.01, 0, 0}, {0, 1 - std::sqrt(0.1), 0});
  add(bodies, 0, {100, 0, 0}, {0, 0.1 * std::sqrt(1.5), 0});
  add(bodies, 0, {100, 0, 0}, {0, 0, 0.15});
  const auto hosts = find_hosts(snapshot_of(bodies), 1);
  EXPECT_FALSE(hosts[1]);
  EXPECT_EQ(hosts[10].value().row, 1U);
  EXPECT_NEAR(hosts[10].value().a, 0.01, 1e-14);
  EXPECT_EQ(hosts[11].value().row, 0U);
  EXPECT_NEAR(hosts[11].value().a, 200, 1e-10);
  EXPECT_NEAR(hosts[11].value().e, 0.5, 1e-13);
  EXPECT_FALSE(hosts[12]);
}

RC_GTEST_PROP(Timeline, EachMultipleComesOnceInEitherDirection, (bool backwards)) {
  const run::Cadence cadence{*rc::gen::inRange(1, 1000) / 300.0};
  const double start = *rc::gen::inRange(-1'000'000, 1'000'000) * cadence.every;
  const int count = *rc::gen::inRange(1, 50);
  const double end = start + (backwards ? -count : count) * cadence.every;
  int stops = 0;
  for (double time = start; time != end && stops <= count; ++stops) {
    time = cadence.next(time, end);
    RC_ASSERT(cadence.due(time) && !cadence.due(time + cadence.every / 1000));
  }
  RC_ASSERT(stops == count);
}

}  // namespace
}  // namespace warpstep::cluster
