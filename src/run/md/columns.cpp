#include "run/md/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace warpstep::run {
namespace {

constexpr double absent = std::numeric_limits<double>::quiet_NaN();

std::vector<Quantity> of_every_run(const md::Observables& seen) {
  return {{"potential_energy", seen.potential_energy},
          {"kinetic_energy", seen.kinetic_energy},
          {"total_energy", seen.potential_energy + seen.kinetic_energy},
          {"virial", seen.virial},
          {"pressure", seen.pressure},
          {"temperature", seen.temperature},
          {"degrees_of_freedom", seen.degrees_of_freedom},
          {"volume", seen.volume}};
}

template <class Item>
void add_once(std::vector<Item>& items, const Item& item) {
  if (std::ranges::count(items, item) == 0) items.push_back(item);
}

}  // namespace

MdColumns::MdColumns(std::span<const MdStage> stages, std::int64_t particles)
    : particles_(particles) {
  for (const MdStage& stage : stages) {
    include(stage.physics);
    for (const md::Stage& method : stage.series) strain_ |= Leg::shears(method);
    for (const std::string& wall : stage.walls) add_once(walls_, wall);
  }
  box_ |= strain_;
}

void MdColumns::include(const md::Stage& physics) {
  bonds_ |= !physics.interactions.bonds.empty();
  angles_ |= !physics.interactions.angles.empty();
  dihedrals_ |= !physics.interactions.dihedrals.empty();
  externals_ |= !physics.interactions.externals.empty();
  const bool has_bath =
      physics.bath.thermostat != md::Thermostat::none || !physics.group_baths.empty();
  conserved_ |= has_bath && md::conserves_energy(physics);
  box_ |= physics.jump || physics.box_ramp || physics.barostat;
  strain_ |= Leg::shears(physics);
  max_force_ |= physics.tolerance.has_value();
  swaps_ |= physics.swaps.has_value();
  for (const md::GroupBath& bath : physics.group_baths) add_once(groups_, bath.group);
}

std::vector<Quantity> MdColumns::row(const MdStage& stage, const Instant& now,
                                     const md::Observables& seen) const {
  std::vector<Quantity> row = of_every_run(seen);
  row.insert(row.begin(), {{"step", now.step}, {"time", now.time}});
  row.push_back({"W", seen.virial / seen.box.dimensions});
  constexpr std::array names = {"pxx", "pyy", "pzz", "pxy", "pxz", "pyz"};
  for (std::size_t part = 0; part < names.size(); ++part) {
    row.push_back({names[part], seen.pressure_tensor[part]});
  }
  add_optional(row, stage, now, seen);
  return row;
}

std::vector<Quantity> MdColumns::summary(const MdStage& stage, const Instant& now,
                                         const md::Observables& seen) const {
  std::vector<Quantity> quantities = of_every_run(seen);
  std::vector<Quantity> optional;
  add_optional(optional, stage, now, seen);
  for (const Quantity& each : optional) {
    if (!std::isnan(std::get<double>(each.value))) quantities.push_back(each);
  }
  return quantities;
}

void MdColumns::add_optional(std::vector<Quantity>& row, const MdStage& stage, const Instant& now,
                             const md::Observables& seen) const {
  const auto add_if = [&](bool wanted, const char* name, double value) {
    if (wanted) row.push_back({name, value});
  };
  add_if(bonds_ || angles_ || dihedrals_ || externals_, "pair_energy", seen.pair_energy);
  add_if(bonds_, "bond_energy", seen.bond_energy);
  add_if(angles_, "angle_energy", seen.angle_energy);
  add_if(dihedrals_, "dihedral_energy", seen.dihedral_energy);
  add_if(externals_, "external_energy", seen.external_energy);
  add_if(conserved_, "conserved_energy", seen.conserved_energy.value_or(absent));

  const Box& box = seen.box;
  const bool has_z = box_ && box.dimensions == 3;
  add_if(box_, "density", static_cast<double>(particles_) / seen.volume);
  add_if(box_, "lx", box.lx);
  add_if(box_, "ly", box.ly);
  add_if(has_z, "lz", box.lz);
  add_if(box_, "xy", box.xy);
  add_if(has_z, "xz", box.xz);
  add_if(has_z, "yz", box.yz);
  add_if(strain_, "strain", now.strain);
  add_if(max_force_, "max_force", seen.max_force.value_or(absent));
  add_if(swaps_, "swap_acceptance", seen.swap_acceptance.value_or(absent));

  const std::vector<md::GroupBath>& baths = stage.physics.group_baths;
  for (const int group : groups_) {
    const auto bath = std::ranges::find(baths, group, &md::GroupBath::group);
    row.push_back({"temperature_" + stage.physics.groups[group].name,
                   bath == baths.end() ? absent : seen.group_temperatures[bath - baths.begin()]});
  }
  for (const std::string& name : walls_) {
    const auto wall = std::ranges::find(stage.walls, name);
    for (int axis = 0; axis < box.dimensions; ++axis) {
      row.push_back({fmt::format("wall_{}_f{}", name, "xyz"[axis]),
                     wall == stage.walls.end()
                         ? absent
                         : seen.wall_forces[wall - stage.walls.begin()][axis]});
    }
  }
}

}  // namespace warpstep::run
