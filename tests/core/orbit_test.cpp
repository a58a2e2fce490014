#include "core/orbit.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <iterator>
#include <numbers>
#include <random>

#include "support/shared_data.hpp"

namespace warpstep {
namespace {

using enum Element;
constexpr double pi = std::numbers::pi;
constexpr double degree = pi / 180;
constexpr std::array eccentricities = {0.0, 1e-9, 0.3, 0.9, 0.999999, 1.0, 1.000001, 1.5, 1e4};

double norm(Vec3d v) { return std::sqrt(dot(v, v)); }

double mismatch(const OrbitState& found, const OrbitState& expected) {
  return std::max(norm(found.position - expected.position) / norm(expected.position),
                  norm(found.velocity - expected.velocity) / norm(expected.velocity));
}

Elements with(std::initializer_list<std::pair<Element, double>> values, Elements elements = {}) {
  for (const auto& [element, value] : values) elements.set(element, value);
  return elements;
}

/// Calls `check` for random orbits of every conic, a third of them in the xy plane.
template <class Check>
void for_each_orbit(Check check) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> draw(-1, 1);
  for (const double eccentricity : eccentricities) {
    for (int k = 0; k < 600; ++k) {
      const double reach = eccentricity < 1 ? 3.0 : 0.95 * std::acos(-1 / eccentricity);
      const double tilt = k % 6 == 0 ? 0 : k % 6 == 1 ? pi : pi * std::abs(draw(random));
      SCOPED_TRACE(testing::Message() << "e = " << eccentricity << ", draw " << k);
      check(with({{q, std::pow(1e8, draw(random))},
                  {e, eccentricity},
                  {inc, tilt},
                  {node, 7 * draw(random)},
                  {omega, 7 * draw(random)},
                  {true_anomaly, reach * draw(random)}}),
            std::pow(1e10, draw(random)));
      if (testing::Test::HasFailure()) return;
    }
  }
}

// Vallado, Fundamentals of Astrodynamics and Applications, examples 2-1 and 2-5.
TEST(Orbit, MatchesValladosWorkedExamples) {
  const Vec3d r = state_of(with({{e, 0.4}, {mean_anomaly, 235.4 * degree}}), 1).position;
  EXPECT_NEAR(r.x, std::cos(220.512074767522 * degree) - 0.4, 1e-13);

  const Orbit orbit =
      orbit_of({{6524.834, 6862.875, 6448.296}, {4.901327, 5.533756, -1.976341}}, 398600.4418);
  EXPECT_NEAR(orbit.a, 36127.343, 0.01);
  EXPECT_NEAR(orbit.e, 0.832853, 1e-6);
  EXPECT_NEAR(orbit.inc / degree, 87.870, 1e-3);
  EXPECT_NEAR(orbit.node / degree, 227.898, 1e-3);
  EXPECT_NEAR(orbit.omega / degree, 53.38, 1e-2);
  EXPECT_NEAR(orbit.true_anomaly / degree, 92.335, 1e-3);
}

TEST(Orbit, ElementsOfAStateGiveItBackForEveryConic) {
  for_each_orbit([](const Elements& elements, double mu) {
    const OrbitState state = state_of(elements, mu);
    const Orbit orbit = orbit_of(state, mu);
    EXPECT_NEAR(orbit.q / elements.size, 1, 1e-13);
    EXPECT_NEAR(orbit.e, elements.e, 1e-13 * (1 + elements.e));
    EXPECT_NEAR(orbit.inc, elements.inc, 1e-13);
    EXPECT_LT(mismatch(state_of(orbit.elements(), mu), state), 1e-12);
  });
}

TEST(Orbit, EveryAlternativeElementGivesTheSameState) {
  for_each_orbit([](const Elements& elements, double mu) {
    // There, a and the mean anomaly have few digits or none.
    if (std::abs(elements.e - 1) < 1e-3) return;
    const OrbitState state = state_of(elements, mu);
    const Orbit orbit = orbit_of(state, mu);
    const auto error = [&](Element element, double value) {
      return mismatch(state_of(with({{element, value}}, orbit.elements()), mu), state);
    };
    EXPECT_LT(error(a, orbit.a), 1e-12);
    EXPECT_LT(orbit.e < 1 ? error(period, orbit.period) : 0, 1e-12);
    EXPECT_LT(error(pomega, orbit.pomega), 1e-12);
    EXPECT_LT(error(mean_anomaly, orbit.mean_anomaly), 1e-12);
    const Elements by_longitudes =
        with({{pomega, orbit.pomega}, {mean_longitude, orbit.mean_longitude}}, orbit.elements());
    EXPECT_LT(mismatch(state_of(by_longitudes, mu), state), 1e-12);
  });
}

TEST(Orbit, SolvesKeplersEquationInItsThreeClassicalForms) {
  for (const long double ecc : eccentricities) {
    for (const long double x : {-3.14L, -1e-2L, 1e-3L, 0.5L, 2.0L, ecc < 1 ? 3.1L : 30.0L}) {
      const long double axis = 1 / std::abs(1 - ecc);
      const long double minor = std::sqrt(axis * (1 + ecc));
      using Point = std::array<long double, 3>;
      const auto [anomaly, along, across] =
          ecc < 1 ? Point{x - ecc * std::sin(x), axis * (std::cos(x) - ecc), minor * std::sin(x)}
          : ecc > 1
              ? Point{ecc * std::sinh(x) - x, axis * (ecc - std::cosh(x)), minor * std::sinh(x)}
              : Point{x + x * x * x / 3, 1 - x * x, 2 * x};
      const Vec3d expected = {static_cast<double>(along), static_cast<double>(across), 0};
      const Vec3d found = state_of(with({{q, 1}, {e, ecc}, {mean_anomaly, anomaly}}), 1).position;
      EXPECT_LT(norm(found - expected) / norm(expected), 1e-12) << "e = " << ecc << ", x = " << x;
    }
  }
}

TEST(Orbit, AtItsTransitTimeAPlanetIsInFrontAtALeastSkyDistance) {
  for (const double ecc : {0.0, 0.3, 0.9, 1.0, 1.5}) {
    for (const double tilt : {70.0, 90.0, 95.0}) {
      const Elements elements = with(
          {{q, 1}, {e, ecc}, {inc, tilt * degree}, {node, 1}, {omega, 0.7}, {transit_time, 5}});
      const auto sky = [&](double time) {
        const Vec3d r = state_of(elements, 2, time).position;
        return std::hypot(r.x, r.y);
      };
      const auto [r, v] = state_of(elements, 2, 5);
      EXPECT_GT(r.z, 0);
      EXPECT_NEAR(r.x * v.x + r.y * v.y, 0, 1e-14);
      EXPECT_LT(sky(5), std::min(sky(4.99), sky(5.01)));
    }
  }
}

TEST(Orbit, ARadialFallHasFiniteElements) {
  const Orbit orbit = orbit_of({{0, 0, 2}, {0, 0, 0}}, 1);
  EXPECT_DOUBLE_EQ(orbit.a, 1);
  EXPECT_EQ(orbit.e, 1);
  EXPECT_DOUBLE_EQ(std::abs(orbit.mean_anomaly), pi);
  EXPECT_TRUE(std::isfinite(orbit.inc + orbit.node + orbit.omega + orbit.mean_longitude));
}

TEST(Orbit, BadElementsNameTheirBodyAndCause) {
  const std::vector<std::pair<Elements, std::string>> cases = {
      {with({{period, -3}}), "period = -3 is not positive"},
      {with({{period, 3}, {e, 1}}), "has no period"},
      {with({{a, 1}, {e, 1.5}}), "a = 1 with e = 1.5 is no orbit"},
      {with({{a, -1}}), "is no orbit"},
      {with({{a, 1}, {e, 1}}), "pericentre distance q"},
      {with({{e, -0.1}}), "negative"},
      {with({{q, 1}, {e, 2}, {true_anomaly, 2.2}}), "within 120 degrees"},
      {with({{transit_time, 0}}), "edge-on"},
      {with({{mean_anomaly, NAN}}), "not finite"}};
  for (const auto& [elements, cause] : cases) {
    std::array<Vec3d, 3> r{}, v{};
    try {
      place_system(Convention::jacobi, 1, 0, std::array{1.0, 0.0, 0.0},
                   std::array{Elements{}, elements}, r, v);
      ADD_FAILURE() << "not refused: " << cause;
    } catch (const BadOrbit& fault) {
      EXPECT_EQ(fault.body(), 2);
      EXPECT_NE(std::string(fault.what()).find(cause), std::string::npos) << fault.what();
    }
  }
}

TEST(System, EachConventionGivesBackItsElementsAboutTheBarycentre) {
  const std::array masses = {1.0, 0.1, 0.0, 0.3};
  const std::array planets = {with({{a, 1}, {e, 0.1}}), with({{a, 3}, {inc, 1}}),
                              with({{a, 9}, {e, 0.5}, {mean_anomaly, 2}})};
  for (const auto& [convention, last_mu] : {std::pair{Convention::heliocentric, 1.3},
                                            {Convention::jacobi, 1.4},
                                            {Convention::jacobi_wh, 1.4 / 1.1}}) {
    std::array<Vec3d, 4> r{}, v{};
    place_system(convention, 1, 0, masses, planets, r, v);
    EXPECT_LT(norm(r[0] + 0.1 * r[1] + 0.3 * r[3]) + norm(v[0] + 0.1 * v[1] + 0.3 * v[3]), 1e-14);
    const std::vector<Orbit> orbits = orbits_of(convention, 1, masses, r, v);
    for (std::size_t k = 0; k < planets.size(); ++k) {
      EXPECT_NEAR(orbits[k].a, planets[k].size, 1e-13);
      EXPECT_NEAR(orbits[k].e, planets[k].e, 1e-13);
    }
    EXPECT_NEAR(orbits[2].period, 2 * pi * 27 / std::sqrt(last_mu), 1e-11);
  }
}

TEST(System, TheThreeFilesOfKoi142Agree) {
  const auto folder = test::data_path("gravity/ttvfast");
  WARPSTEP_SKIP_WITHOUT(folder);
  // G and the star's mass, then a mass and six numbers for each planet.
  const auto read = [&](const char* name) {
    std::ifstream file(folder / name);
    return std::vector<double>(std::istream_iterator<double>(file), {});
  };
  const std::vector<double> cartesian = read("KOI142.in.cartesian");
  for (const auto& [name, convention] : {std::pair{"KOI142.in", Convention::jacobi_wh},
                                         {"KOI142.in.astro", Convention::heliocentric}}) {
    const std::vector<double> given = read(name);
    std::vector<Elements> planets;
    for (const double* row : {&given.at(3), &given.at(10)}) {
      planets.push_back({row[0], row[1], row[2] * degree, row[3] * degree, row[4] * degree,
                         row[5] * degree, period});
    }
    std::array<Vec3d, 3> r{}, v{};
    place_system(convention, given[0], 0, std::array{given[1], given[2], given[9]}, planets, r, v);
    for (const int body : {1, 2}) {
      const double* row = &cartesian.at(7 * body - 4);
      EXPECT_LT(mismatch({r[body] - r[0], v[body] - v[0]},
                         {{row[0], row[1], row[2]}, {row[3], row[4], row[5]}}),
                5e-15);
    }
  }
}

}  // namespace
}  // namespace warpstep
