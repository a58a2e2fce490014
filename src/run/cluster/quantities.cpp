#include "run/cluster/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/science/structure.hpp"

namespace warpstep::run {
namespace {

constexpr std::size_t binaries_shown = 3;

void add(std::vector<Quantity>& quantities, std::initializer_list<Quantity> more) {
  quantities.insert(quantities.end(), more);
}

void add_binaries(std::vector<Quantity>& quantities, const cluster::Structure& structure,
                  const cluster::Stars& stars, const std::vector<std::int64_t>& ids) {
  const auto hard = [&](const cluster::Binary& binary) {
    return binary.energy > structure.thermal_energy;
  };
  add(quantities, {{"kT", structure.thermal_energy},
                   {"hard_binaries", std::ranges::count_if(structure.binaries, hard)}});
  for (std::size_t rank = 0; rank < binaries_shown; ++rank) {
    const bool exists = rank < structure.binaries.size();
    const cluster::Binary binary = exists ? structure.binaries[rank] : cluster::Binary{};
    const auto id = [&](std::size_t star) { return exists ? ids[stars.members[star].row] : -1; };
    const std::string name = fmt::format("binary{}_", rank + 1);
    add(quantities, {{name + "energy", binary.energy},
                     {name + "a", binary.a},
                     {name + "e", binary.e},
                     {name + "id", id(binary.first)},
                     {name + "other", id(binary.second)}});
  }
}

}  // namespace

std::vector<Quantity> measure_quantities(const ClusterSetup& setup,
                                         const cluster::Snapshot& snapshot,
                                         const cluster::Conservation& conservation) {
  const cluster::Stars stars(snapshot);
  const cluster::Counts counts = setup.simulation.counts();
  const cluster::Errors errors = conservation.errors(snapshot, stars);
  std::vector<Quantity> quantities = {
      {"block_steps", counts.block_steps},
      {"particle_steps", counts.particle_steps},
      {"pair_evaluations", counts.pair_evaluations},
      {"stars", std::ssize(stars.members)},
      {"tracers", std::ranges::count(snapshot.gone, false) - std::ssize(stars.members)},
      {"kinetic_energy", snapshot.kinetic_energy},
      {"potential_energy", snapshot.potential_energy},
      {"external_energy", snapshot.field_energy},
      {"merger_energy", snapshot.merger_energy},
      {"total_energy", cluster::conserved_energy(snapshot)},
      {"energy_error", errors.energy}};
  // A field takes up momentum and torque, so their change is no error.
  const auto isolated = [](const ClusterStage& stage) { return stage.physics.fields.empty(); };
  if (std::ranges::all_of(setup.stages, isolated)) {
    add(quantities,
        {{"momentum_error", errors.momentum}, {"angular_momentum_error", errors.angular_momentum}});
  }

  const cluster::Structure structure =
      cluster::measure_structure(stars, setup.law, setup.mass_fractions);
  add(quantities, {{"virial_ratio", structure.virial_ratio},
                   {"center_x", structure.center.x},
                   {"center_y", structure.center.y},
                   {"center_z", structure.center.z},
                   {"core_radius", structure.core_radius},
                   {"bound_mass", structure.bound_mass}});
  for (std::size_t index = 0; index < setup.mass_fractions.size(); ++index) {
    quantities.push_back({fmt::format("lagrangian_{:.12g}", 100 * setup.mass_fractions[index]),
                          structure.lagrangian_radii[index]});
  }
  add_binaries(quantities, structure, stars, setup.ids);
  return quantities;
}

}  // namespace warpstep::run
