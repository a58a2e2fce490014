#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <random>

#include "md/exclusions.hpp"
#include "md/externals.hpp"
#include "md/links.hpp"
#include "md/on_device.hpp"
#include "md/potentials.hpp"

namespace warpstep::test {
namespace {

using Kind = md::External::Kind;
using Positions = std::vector<Vec3d>;
using Energy = std::function<double(const Positions&)>;
using std::numbers::pi;

class Draws {
 public:
  explicit Draws(std::uint64_t seed) : engine_(seed) {}

  double between(double low, double high) {
    return low + (high - low) * 0x1p-53 * static_cast<double>(engine_() >> 11);
  }
  std::uint32_t below(std::size_t count) { return engine_() % count; }
  Vec3d direction(int dimensions = 3) {
    const double z = dimensions == 3 ? between(-1, 1) : 0, turn = between(0, 2 * pi);
    return {std::sqrt(1 - z * z) * std::cos(turn), std::sqrt(1 - z * z) * std::sin(turn), z};
  }
  /// A walk of steps near 1, with no angle within 20 degrees of a line.
  Positions walk(std::size_t beads, int dimensions = 3) {
    Positions positions = {Vec3d{}};
    for (Vec3d last{}; positions.size() < beads;) {
      const Vec3d next = direction(dimensions);
      if (std::abs(dot(last, next)) > 0.94) continue;
      positions.push_back(positions.back() + between(0.9, 1.2) * (last = next));
    }
    return positions;
  }

 private:
  std::mt19937_64 engine_;
};

template <std::size_t Size>
void link_in_a_row(Links<Size>& links, std::uint32_t beads, std::uint32_t types) {
  links.type_names.resize(types, "x");
  for (std::uint32_t first = 0; first + Size <= beads; ++first) {
    auto& members = links.members.emplace_back();
    std::iota(members.begin(), members.end(), first);
    links.types.push_back(first % types);
  }
}

Topology chain(std::uint32_t beads, std::uint32_t types = 1) {
  Topology topology;
  Topology::for_each_kind(topology, [&](auto, auto& links) { link_in_a_row(links, beads, types); });
  return topology;
}

/// The derivative at 0, to fourth order.
double slope_of(const std::function<double(double)>& f) {
  constexpr double h = 1e-4;
  return (8 * (f(h) - f(-h)) - (f(2 * h) - f(-2 * h))) / (12 * h);
}

Positions forces_of(const Energy& energy, const Positions& positions) {
  Positions forces(positions.size());
  for (std::size_t part = 0; part < 3 * positions.size(); ++part) {
    forces[part / 3][static_cast<int>(part % 3)] = -slope_of([&](double move) {
      Positions moved = positions;
      moved[part / 3][static_cast<int>(part % 3)] += move;
      return energy(moved);
    });
  }
  return forces;
}

/// Minus the derivative under the strain that moves each particle along `to` by its `from`.
double virial_of(const Energy& energy, const Positions& positions, int from, int to) {
  return -slope_of([&](double strain) {
    Positions moved = positions;
    for (Vec3d& position : moved) position[to] += strain * position[from];
    return energy(moved);
  });
}

bool near(double found, double expected) {
  return std::abs(found - expected) < 1e-6 * (1 + std::abs(expected));
}

void for_each_pull_on(const Positions& positions, const md::Interactions& interactions,
                      const std::function<void(std::uint32_t, const md::Pull<double>&)>& visit) {
  const Topology topology = chain(positions.size());
  md::HostShelf shelf;
  const md::LinkWiring wiring = md::wire_links(topology, positions.size(), shelf);
  const auto terms = md::link_terms(md::link_entries<double>(interactions, topology, {}), shelf);
  for (std::uint32_t id = 0; id < positions.size(); ++id) {
    const auto between = [&](std::uint32_t from, std::uint32_t to) {
      return positions[to] - positions[from];
    };
    const auto towards = [&](std::uint32_t other) { return between(id, other); };
    const auto take = [&](md::LinkKind, const md::Pull<double>& pull) { visit(id, pull); };
    md::for_each_bond_pull(wiring, terms, id, Vec3d{}, towards, take);
    md::for_each_bend_pull(wiring, terms, id, Vec3d{}, between, take);
  }
}

void check_derivatives(const md::Interactions& interactions, const Positions& positions) {
  const Energy energy = [&](const Positions& at) {
    double sum = 0;
    for_each_pull_on(at, interactions, [&](auto, const auto& pull) { sum += pull.energy; });
    return sum;
  };
  Positions forces(positions.size());
  std::array<Vec3d, 3> virial{};
  for_each_pull_on(positions, interactions, [&](std::uint32_t id, const md::Pull<double>& pull) {
    forces[id] = forces[id] + pull.force;
    for (int axis = 0; axis < 3; ++axis) virial[axis] = virial[axis] + pull.arm[axis] * pull.force;
  });
  RC_ASSERT(energy(positions) != 0);
  RC_ASSERT(relative_error(forces, forces_of(energy, positions)) < 1e-7);
  for (int part = 0; part < 9; ++part) {
    RC_ASSERT(near(virial[part / 3][part % 3], virial_of(energy, positions, part / 3, part % 3)));
  }
}

TEST(Links, EveryForceAndVirialIsTheDerivativeOfItsEnergy) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    Draws draws(seed);
    for (const auto& [kind, list] : {std::pair(md::LinkKind::bond, &md::Interactions::bonds),
                                     {md::LinkKind::angle, &md::Interactions::angles},
                                     {md::LinkKind::dihedral, &md::Interactions::dihedrals}}) {
      for (const md::LinkPotentialInfo& potential : md::link_potentials(kind)) {
        md::LinkInteraction link{.type = 0, .potential = potential.name, .parameters = {}};
        for (const md::Parameter& parameter : potential.parameters) {
          link.parameters.push_back(parameter.name == "n" ? 1 + draws.below(4)
                                                          : draws.between(1.3, 1.6));
        }
        md::Interactions interactions;
        interactions.*list = {link};
        check_derivatives(interactions, draws.walk(4));
      }
    }
  }));
}

TEST(Links, BondsTwoForcesAreExactlyOpposite) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    Positions forces(2);
    for_each_pull_on(Draws(seed).walk(2), {.bonds = {{0, "fene_wca", {30, 1.5, 1, 1}}}},
                     [&](std::uint32_t id, const auto& pull) { forces[id] = pull.force; });
    RC_ASSERT(forces[0] != Vec3d{} && forces[0] + forces[1] == Vec3d{});
  }));
}

struct Push {
  Vec3d force;
  double energy;
};

Push push_of(const md::External& external, Vec3d position, double diameter = 1) {
  md::HostShelf shelf;
  Push push{};
  md::for_each_external(
      md::external_terms(md::external_entries<double>({.externals = {external}}, {}), shelf),
      {position, position, position, 0, 2.0, diameter}, [&](int, Vec3d force, double energy) {
        push = {force, energy};
      });
  return push;
}

void check_derivative(const md::External& external, Vec3d position, double diameter) {
  const Energy energy = [&](const Positions& at) {
    return push_of(external, at[0], diameter).energy;
  };
  const Vec3d force = push_of(external, position, diameter).force;
  RC_ASSERT(force != Vec3d{});
  RC_ASSERT(relative_error({force}, forces_of(energy, {position})) < 1e-6);
}

TEST(Externals, EveryForceIsTheDerivativeOfItsEnergy) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    Draws draws(seed);
    for (const Kind kind : {Kind::force, Kind::acceleration, Kind::tether}) {
      check_derivative({.kind = kind, .vector = draws.direction()}, draws.direction(), 1);
    }
    for (const md::PotentialInfo& potential : md::potentials()) {
      md::External wall{.kind = static_cast<Kind>(draws.below(3)),
                        .vector = 2 * draws.direction(),
                        .point = draws.direction(),
                        .radius = 4,
                        .outside = draws.below(2) == 1,
                        .wall = {.potential = potential.name,
                                 .parameters = {},
                                 .cutoff = 1.1,
                                 .shift = static_cast<md::Shift>(draws.below(4)),
                                 .sizing = static_cast<md::Sizing>(draws.below(3))}};
      for (const md::Parameter& parameter : potential.parameters) {
        wall.wall.parameters.push_back(parameter.name == "n" ? 9 : draws.between(1.3, 1.6));
      }
      const double distance = draws.between(0.6, 0.8);
      const Vec3d across = cross(wall.vector, draws.direction());
      const Vec3d offset = wall.kind == Kind::plane ? distance / 2 * wall.vector + across
                                                    : (4 + (wall.outside ? distance : -distance)) /
                                                          std::sqrt(dot(across, across)) * across;
      check_derivative(wall, wall.point + offset, draws.between(0.9, 1.1));
    }
  }));
}

TEST(Externals, SoftWallPushesBackFromBehindAndADivergingOneHasNoForceThere) {
  const auto floor = [](std::string_view potential) {
    return md::External{.vector = {0, 0, 1},
                        .wall = {.potential = potential, .parameters = {3, 1}, .cutoff = 1}};
  };
  EXPECT_NEAR(push_of(floor("harmonic"), {0, 0, -2}).force.z, 3, 1e-12);
  EXPECT_NEAR(push_of(floor("harmonic"), {0, 0, -2}).energy, 1.5 + 2 * 3, 1e-12);
  EXPECT_NEAR(push_of(floor("soft"), {0, 0, 0}).force.z, 3 * pi, 1e-12);
  EXPECT_TRUE(std::isnan(push_of(floor("lj93"), {0, 0, -2}).force.z));
  EXPECT_TRUE(std::isnan(push_of(floor("lj"), {0, 0, 0}).force.z));
}

TEST(Interactions, BlendIsExactAtBothEndsAndLinearBetween) {
  const auto with = [](double x) {
    const md::PairInteraction pair{.potential = "lj", .parameters = {x, 0.3}, .cutoff = x};
    const md::LinkInteraction link{0, "harmonic", {0.3, x}};
    const md::External wall{.vector = {x, 0, 0}, .point = {0, 0, x}, .radius = x, .wall = pair};
    return md::Interactions{{pair}, {link}, {link}, {link}, {wall}};
  };
  EXPECT_TRUE(md::blend(with(0.7), with(0.1), 0) == with(0.7));
  EXPECT_TRUE(md::blend(with(0.7), with(0.1), 1) == with(0.1));
  EXPECT_TRUE(md::blend(with(1), with(5), 0.25) == with(2));
}

/// The fewest bonds between each two particles, by Floyd and Warshall.
std::vector<std::vector<int>> bonds_apart(const Links<2>& bonds, std::size_t count) {
  std::vector apart(count, std::vector(count, 99));
  for (const auto [a, b] : bonds.members) apart[a][b] = apart[b][a] = 1;
  for (std::size_t via = 0; via < count; ++via) {
    for (std::vector<int>& row : apart) {
      for (std::size_t b = 0; b < count; ++b) row[b] = std::min(row[b], row[via] + apart[via][b]);
    }
  }
  return apart;
}

TEST(Exclusions, ListHoldsExactlyThePairsThatTheRulesName) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed, std::array<bool, 5> rules) {
    Draws draws(seed);
    const std::uint32_t count = 2 + draws.below(30);
    const auto some_pair = [&] {
      const std::uint32_t first = draws.below(count);
      return std::array{first, (first + 1 + draws.below(count - 1)) % count};
    };
    md::Exclusions exclusions{{rules[0], rules[1], rules[2]}, rules[3], rules[4]};
    md::Structure structure;
    std::generate_n(std::back_inserter(exclusions.pairs), draws.below(3), some_pair);
    std::generate_n(std::back_inserter(structure.topology.bonds.members), draws.below(count),
                    some_pair);
    for (std::uint32_t id = 0; id < count; ++id) {
      structure.bodies.push_back(static_cast<int>(draws.below(9)) - 1);
      structure.molecules.push_back(static_cast<int>(draws.below(9)) + 1);
    }
    md::HostShelf shelf;
    const md::ExclusionList list = md::list_exclusions(exclusions, structure, count, shelf);
    const auto apart = bonds_apart(structure.topology.bonds, count);
    for (std::uint32_t a = 0; a < count; ++a) {
      for (std::uint32_t b = 0; b < count; ++b) {
        const bool named =
            (apart[a][b] <= 3 && rules[apart[a][b] - 1]) ||
            (rules[3] && structure.bodies[a] >= 0 && structure.bodies[a] == structure.bodies[b]) ||
            (rules[4] && structure.molecules[a] == structure.molecules[b]) ||
            std::ranges::count(exclusions.pairs, std::array{a, b}) > 0 ||
            std::ranges::count(exclusions.pairs, std::array{b, a}) > 0;
        RC_ASSERT(a == b || list.excludes(a, b) == named);
      }
    }
  }));
}

/// The textbook formulas, of a length or an angle.
double plain_term(const md::LinkInteraction& link, double x) {
  const std::vector<double>& p = link.parameters;
  const std::string_view name = link.potential;
  if (name == "harmonic") return p[0] / 2 * std::pow(x - p[1], 2);
  if (name == "cosine") return p[0] * (1 - std::cos(x - p[1]));
  if (name == "cosine_squared") return p[0] / 2 * std::pow(std::cos(x) - std::cos(p[1]), 2);
  if (name == "periodic") return p[0] / 2 * (1 + p[2] * std::cos(p[1] * x - p[3]));
  if (name == "helix") {
    return p[0] * (1 - std::cos(x)) + p[1] * (1 + std::cos(3 * x)) +
           p[2] * (1 + std::cos(x + pi / 4));
  }
  double sum = 0;
  if (name == "ryckaert_bellemans") {
    for (int n = 0; n < 6; ++n) sum += p[n] * std::pow(std::cos(x - pi), n);
    return sum;
  }
  if (name == "fene_wca" && x < std::pow(2, 1.0 / 6) * p[3]) {
    sum = 4 * p[2] * (std::pow(p[3] / x, 12) - std::pow(p[3] / x, 6)) + p[2];
  }
  return sum - p[0] / 2 * p[1] * p[1] * std::log(1 - x * x / (p[1] * p[1]));
}

double length_of(Vec3d v) { return std::sqrt(dot(v, v)); }
double angle_of(Vec3d a, Vec3d b) { return std::atan2(length_of(cross(a, b)), dot(a, b)); }

/// Of molecules that are whole, in no box.
double plain_energy(const Topology& topology, const md::Interactions& acting, const Positions& at) {
  double sum = 0;
  const auto add = [&](const auto& links, const auto& interactions, auto measure) {
    for (std::size_t index = 0; index < links.size(); ++index) {
      const auto step = [&](int k) {
        return at[links.members[index][k + 1]] - at[links.members[index][k]];
      };
      for (const md::LinkInteraction& link : interactions) {
        if (link.type == links.types[index]) sum += plain_term(link, measure(step));
      }
    }
  };
  add(topology.bonds, acting.bonds, [](auto step) { return length_of(step(0)); });
  add(topology.angles, acting.angles, [](auto step) { return pi - angle_of(step(0), step(1)); });
  add(topology.dihedrals, acting.dihedrals, [](auto step) {
    const Vec3d first = cross(step(0), step(1)), second = cross(step(1), step(2));
    return std::copysign(angle_of(first, second), dot(first, step(2)));
  });
  return sum;
}

/// Type 2 has two potentials, and type 3 none.
md::Interactions every_link() {
  return {.bonds = {{0, "fene_wca", {30, 1.5, 1.2, 0.95}},
                    {1, "harmonic", {100, 1}},
                    {2, "fene", {10, 2}},
                    {2, "harmonic", {50, 1.4}}},
          .angles = {{0, "harmonic", {20, 1.9}},
                     {1, "cosine", {3, pi}},
                     {2, "cosine_squared", {25, 2.1}},
                     {2, "cosine", {2, 1}}},
          .dihedrals = {{0, "periodic", {4, 3, -1, 0.4}},
                        {1, "ryckaert_bellemans", {1.1, 1.5, -1.6, -0.4, 3.2, -3.8}},
                        {2, "helix", {1, 2, 3}},
                        {2, "periodic", {2, 1, 1, 0}}}};
}

Configuration molecule(const Box& box, const Positions& positions, Topology topology) {
  Configuration system = particles_at(box, positions);
  system.topology = std::move(topology);
  return system;
}

md::Stage under(md::Interactions interactions, std::int64_t steps = 1) {
  return {.dt = 0.002, .steps = steps, .interactions = std::move(interactions)};
}

class Molecules : public OnDevice {
 protected:
  static void expect_energy(const Configuration& system, const md::Stage& stage,
                            const Energy& energy) {
    md::Simulation simulation = start(system, stage);
    const md::Observables found = simulation.measure();
    const double scale = std::abs(energy(system.positions));
    EXPECT_NEAR(found.potential_energy, energy(system.positions),
                by_precision(1e-6, 1e-10) * scale);
    constexpr std::array<std::array<int, 2>, 6> parts = {
        {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};
    for (std::size_t part = 0; part < parts.size(); ++part) {
      EXPECT_NEAR(found.pressure_tensor[part] * found.volume,
                  virial_of(energy, system.positions, parts[part][0], parts[part][1]),
                  by_precision(1e-5, 1e-8) * scale)
          << part;
    }
    const Positions forces = forces_of(energy, system.positions);
    for (const tune::Plan& plan : plans_by_knob(simulation.proposal())) {
      SCOPED_TRACE(tune::to_string(plan));
      EXPECT_LT(relative_error(step_forces(system, stage, plan), forces), by_precision(1e-5, 1e-8));
    }
  }

  static void expect_plain(const Configuration& system, const md::Interactions& acting) {
    expect_energy(system, under(acting),
                  [&](const Positions& at) { return plain_energy(system.topology, acting, at); });
  }
};
WARPSTEP_ON_EVERY_DEVICE(Molecules);

TEST_P(Molecules, ChainThatWindsRoundASmallTiltedBoxEqualsThePlainFormulas) {
  const Box box{.lx = 3.0, .ly = 3.1, .lz = 2.9, .xy = 0.5, .xz = -0.3, .yz = 0.2};
  expect_plain(molecule(box, Draws(1).walk(41), chain(41, 4)), every_link());
}

TEST_P(Molecules, ChainInTwoDimensionsEqualsThePlainFormulas) {
  md::Interactions flat = every_link();
  flat.dihedrals.clear();
  expect_plain(molecule({.lx = 3, .ly = 4, .dimensions = 2}, Draws(2).walk(33, 2), chain(33, 4)),
               flat);
}

TEST_P(Molecules, HubWith200BondsExcludesItsArmsFromEachOtherButNotFromAStranger) {
  Draws draws(3);
  Positions positions = {{0.3, 0.2, 0.1}, {}};
  Topology star;
  star.bonds = {.type_names = {"x"}, .types = std::vector(200, 0U)};
  for (std::uint32_t arm = 2; arm < 202; ++arm) {
    positions.push_back(draws.between(0.9, 1.2) * draws.direction());
    star.bonds.members.push_back({arm, 1});
  }
  md::Stage stage = under({.pairs = {{.potential = "harmonic", .parameters = {5, 2}, .cutoff = 2}},
                           .bonds = {{0, "harmonic", {100, 1}}}});
  stage.exclusions.bonds_apart = {true, true, false};
  expect_energy(molecule(cube(9), positions, star), stage, [&](const Positions& at) {
    double sum = 0;
    for (std::size_t id = 1; id < at.size(); ++id) {
      sum += 2.5 * std::pow(1 - length_of(at[id] - at[0]) / 2, 2);
      if (id > 1) sum += 50 * std::pow(length_of(at[id] - at[1]) - 1, 2);
    }
    return sum;
  });
}

TEST_P(Molecules, StraightRodAndBondOfNoLengthAreFinite) {
  const md::Interactions acting{.bonds = {{0, "harmonic", {10, 1}}},
                                .angles = {{0, "harmonic", {4, 2}}, {0, "cosine", {3, pi}}},
                                .dihedrals = {{0, "periodic", {2, 1, -1, 0}}}};
  const Configuration rod =
      molecule(cube(8), {{3, 0, 0}, {4, 0, 0}, {5, 0, 0}, {6, 0, 0}}, chain(4));
  md::Simulation straight = start(rod, under(acting));
  EXPECT_NEAR(straight.measure().angle_energy, 4 * std::pow(pi - 2, 2), 1e-9);
  EXPECT_NEAR(straight.measure().dihedral_energy, 2, 1e-9);
  for (const Vec3d& force : step_forces(rod, under(acting), straight.proposal().guess)) {
    EXPECT_LT(length_of(force), 1e-5);
  }

  md::Simulation folded = start(molecule(cube(8), Positions(4), chain(4)), under(acting));
  run(folded, 1);
  EXPECT_NEAR(folded.measure().bond_energy, 15, 1e-9);
  EXPECT_EQ(folded.measure().kinetic_energy, 0);
}

TEST_P(Molecules, LinksAndExternalsConserveEnergyAndKeepTheirBitsUnderEveryPlan) {
  md::Stage stage = under(every_link(), 200);
  stage.dt = 0.0005;
  stage.interactions.bonds.push_back({3, "harmonic", {100, 1}});
  stage.interactions.pairs = {{.potential = "harmonic", .parameters = {5, 1}, .cutoff = 1}};
  stage.interactions.externals = {
      {.kind = Kind::acceleration, .vector = {1, 0, -2}},
      {.kind = Kind::tether, .vector = {0, 30, 30}},
      {.kind = Kind::cylinder,
       .vector = {0, 0, 1},
       .radius = 2.5,
       .wall = {.potential = "hertzian", .parameters = {20, 1}, .cutoff = 1}}};
  stage.exclusions.bonds_apart = {true, false, true};
  const Configuration system =
      with_temperature(molecule(cube(6), Draws(4).walk(70), chain(70, 4)), 1);
  const md::Observables before = start(system, stage).measure();
  const md::Observables after = expect_same_bits(system, stage).measure();
  EXPECT_GT(after.kinetic_energy, 2 * before.kinetic_energy);
  EXPECT_NEAR(after.potential_energy + after.kinetic_energy,
              before.potential_energy + before.kinetic_energy, 1e-3 * after.kinetic_energy);
}

}  // namespace
}  // namespace warpstep::test
