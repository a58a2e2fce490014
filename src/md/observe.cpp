#include "md/observe.hpp"

#include <algorithm>
#include <cmath>

#include "md/staging.hpp"

namespace warpstep::md {
namespace {

double trace(const std::array<Total, 6>& tensor) {
  Total sum = tensor[0];
  sum.merge(tensor[1]);
  sum.merge(tensor[2]);
  return sum.value();
}

bool is_constant(const Ramp& ramp) { return ramp.from == ramp.to; }

/// In internal units. The term in T goes with the one that the piston feels.
std::optional<double> piston_energy(const Setting& setting) {
  const BarostatRule& barostat = setting.integrator.barostat;
  const Ramp& temperature = setting.integrator.baths[0].temperature;
  std::optional<double> pressure;
  for (int axis = 0; axis < 3; ++axis) {
    if (barostat.piston[axis] < 0) continue;
    const Ramp& own = barostat.pressure[axis];
    if (!is_constant(own) || own.from != pressure.value_or(own.from)) return std::nullopt;
    pressure = own.from;
  }
  if (!pressure) return 0.0;
  if (!is_constant(temperature)) return std::nullopt;
  const double volume = setting.state.box.volume();
  return barostat.twice_kinetic(setting.state.control.piston) / 2 + *pressure * volume -
         temperature.from * std::log(volume);
}

/// What the baths and the pistons hold, in internal units, if that and the particles' energy have a
/// constant sum.
std::optional<double> surrounding_energy(const Setting& setting) {
  const Stage& stage = setting.stage;
  if (stage.tolerance || stage.max_move || stage.swaps || stage.final_interactions ||
      stage.follows_goal() || !stage.propulsion.empty() || stage.zero_momentum_every > 0) {
    return std::nullopt;
  }
  std::optional<double> energy = piston_energy(setting);
  for (int number = 0; energy && number < setting.integrator.bath_count; ++number) {
    const BathRule& bath = setting.integrator.baths[number];
    if (!bath.conserves_energy()) return std::nullopt;
    *energy += bath.energy(setting.state.control.baths[number]);
  }
  return energy;
}

void add_energies(Observables& out, const Measurement& measurement, const Setting& setting) {
  const Totals& totals = measurement.totals;
  const double unit = setting.state.units.energy();
  const auto other = [&](int sum) { return totals.others[sum].value() * kinetic_quantum * unit; };
  out.pair_energy = (totals.energy.value() * energy_quantum(measurement.force_exponent) +
                     setting.pairs.tail_energy / setting.state.box.volume()) *
                    unit;
  out.bond_energy = other(look_sum::link_energy);
  out.angle_energy = other(look_sum::link_energy + 1);
  out.dihedral_energy = other(look_sum::link_energy + 2);
  out.external_energy = other(look_sum::external_energy);
  out.potential_energy = out.pair_energy + out.bond_energy + out.angle_energy +
                         out.dihedral_energy + out.external_energy;
  if (const std::optional<double> surrounding = surrounding_energy(setting)) {
    out.conserved_energy = out.potential_energy + out.kinetic_energy + *surrounding * unit;
  }
}

void add_motion_and_pressure(Observables& out, const Measurement& measurement,
                             const Setting& setting, const Freedom& freedom) {
  const Totals& totals = measurement.totals;
  const State& state = setting.state;
  const double unit = state.units.energy();
  const double pair_unit = energy_quantum(measurement.force_exponent) * unit;
  double kinetic_unit = kinetic_quantum * unit;
  const std::optional<double> held = held_twice_kinetic(state, setting.stage, freedom);
  if (held && trace(totals.kinetic) > 0) kinetic_unit = *held * unit / trace(totals.kinetic);

  out.kinetic_energy = trace(totals.kinetic) * kinetic_unit / 2;
  out.degrees_of_freedom = freedom.total;
  if (freedom.total > 0) {
    out.temperature = 2 * out.kinetic_energy / static_cast<double>(freedom.total);
  }
  const int dimensions = state.box.dimensions;
  const double tail = setting.pairs.tail_virial / state.box.volume() * unit / dimensions;
  out.virial = trace(totals.virial) * pair_unit;
  for (int part = 0; part < 6; ++part) {
    const double beyond_pairs =
        totals.others[look_sum::link_virial + part].value() * kinetic_quantum * unit +
        (part < dimensions ? tail : 0);
    if (part < 3) out.virial += beyond_pairs;
    out.pressure_tensor[part] = (totals.kinetic[part].value() * kinetic_unit +
                                 totals.virial[part].value() * pair_unit + beyond_pairs) /
                                out.volume;
  }
  out.pressure = (2 * out.kinetic_energy + out.virial) / (dimensions * out.volume);
}

}  // namespace

Observables observe(const Measurement& measurement, const Setting& setting,
                    const Freedom& freedom) {
  const State& state = setting.state;
  const Units& units = state.units;
  Observables out;
  out.box = state.box.scaled(units.length);
  out.volume = out.box.volume();
  add_motion_and_pressure(out, measurement, setting, freedom);
  add_energies(out, measurement, setting);

  const auto other = [&](std::size_t sum) {
    return measurement.totals.others[sum].value() * kinetic_quantum * units.energy();
  };
  for (std::size_t bath = 1; bath <= setting.stage.group_baths.size(); ++bath) {
    out.group_temperatures.push_back(other(look_sum::bath_kinetic + bath) /
                                     std::max(1.0, static_cast<double>(freedom.of_bath[bath])));
  }
  for (std::size_t wall = 0; wall < wall_count(setting.interactions); ++wall) {
    const std::size_t first = look_sum::wall_force + 3 * wall;
    out.wall_forces.push_back(1 / units.length *
                              Vec3d{other(first), other(first + 1), other(first + 2)});
  }
  if (setting.stage.tolerance) {
    out.max_force = std::sqrt(measurement.max_force2) * units.energy() / units.length;
  }
  if (setting.stage.swaps) {
    out.swap_acceptance = static_cast<double>(state.swaps_made) /
                          std::max(1.0, static_cast<double>(state.swaps_tried));
  }
  return out;
}

}  // namespace warpstep::md
