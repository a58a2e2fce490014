#include "md/scenarios.hpp"

namespace warpstep::test {
namespace {

/// The four particles of each cell of the lattice become a chain.
void link_cells(Scenario& scenario) {
  Topology& topology = scenario.system.topology;
  topology.bonds.type_names = topology.angles.type_names = {"0"};
  for (std::uint32_t id = 0; id < scenario.system.size(); ++id) {
    if (id % 4 >= 1) topology.bonds.members.push_back({id - 1, id});
    if (id % 4 >= 2) topology.angles.members.push_back({id - 2, id - 1, id});
  }
  topology.bonds.types.resize(topology.bonds.size());
  topology.angles.types.resize(topology.angles.size());
  scenario.stage.interactions.bonds = {{0, "harmonic", {200, 1}}};
  scenario.stage.interactions.angles = {{0, "harmonic", {5, 1.5}}};
  scenario.stage.exclusions.bonds_apart = {true, true, false};
}

}  // namespace

std::vector<Scenario> scenarios(int cells) {
  using enum md::Thermostat;
  const md::Stage base = nve(80, {lj(0, 0, 1, 1, 1.8, md::Shift::force)});
  std::vector<Scenario> all;
  const auto add = [&](const std::string& name, const md::Stage& stage) -> Scenario& {
    return all.emplace_back(Scenario{name, melt(cells), stage});
  };
  add("rescaling", bathed(base, rescaling, 1));
  link_cells(add("Langevin chains", bathed(base, langevin, 1)));
  link_cells(add("chains at constant pressure", at_pressure(bathed(base, nose_hoover, 1), 20)));
  add("pistons by axis", at_pressure(bathed(base, rescaling, 1), 0.5, {0, -1, 1}));
  add("sheared pair friction", bathed(base, dpd, 1, 3)).stage.shear_rate = 1;
  add("shear through two flips", bathed(base, isokinetic, 1)).stage.shear_rate = -4;

  md::Stage& active = add("active Brownian", bathed(base, brownian, 1, 40)).stage;
  active.propulsion = {{md::Propulsion::Kind::brownian, 30, 3}};

  md::Stage& ramped = add("ramps", bathed(base, nose_hoover, 1)).stage;
  ramped.final_interactions = {.pairs = {lj(0, 0, 2, 1.05, 2.2, md::Shift::force)}};
  ramped.ramp_every = 7;
  ramped.box_ramp = {.strain = {-0.1, 0.1, 0, 0.7, 0.1, -0.6}};

  Scenario& swapped =
      add("swaps", bathed(nve(80, {sized(lj(0, 0, 1, 1, 1.4), 0.2)}), nose_hoover, 2));
  swapped.system = with_diameters(swapped.system, 0.7, 1.2);
  swapped.stage.swaps = {.every = 11, .attempts = 50};

  Scenario& minimised = add("FIRE", base);
  minimised.system = scattered(cube(8), 420, 1, 0.3);
  minimised.stage.tolerance = 1e-9;
  minimised.stage.max_move = 0.05;

  md::Stage& grouped = add("groups", bathed(base, rescaling, 1)).stage;
  grouped.groups = {{.name = "cold", .ids = {{0, 99}}}, {.name = "held", .ids = {{80, 199}}}};
  grouped.group_baths = {{0, {nose_hoover, {0.5, 0.2}, 0.1, {}, 0, {false, true, true}}}};
  grouped.frozen = {{1, {false, false, true}}};
  grouped.interactions.externals = {{md::External::Kind::tether, 1, {9, 9, 0}}};
  grouped.zero_momentum_every = 9;
  return all;
}

}  // namespace warpstep::test
