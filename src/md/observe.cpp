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

bool conserves_energy(const Bath& bath) {
  return bath.thermostat == Thermostat::none || bath.thermostat == Thermostat::rescaling ||
         bath.thermostat == Thermostat::langevin ||
         (bath.thermostat == Thermostat::nose_hoover && is_constant(bath.temperature));
}

/// Of the first axis that moves.
template <class Pistons>
Ramp pressure_of(const Pistons& barostat) {
  return barostat.pressure[barostat.piston[0] >= 0 ? 0 : barostat.piston[1] >= 0 ? 1 : 2];
}

/// What the pistons hold, in internal units. Their rates lag half a step, like the velocities, so
/// the work of the missing half kick is added.
double piston_energy(const Observables& seen, const State& state, const Integrator& integrator) {
  const BarostatRule& barostat = integrator.barostat;
  const PistonState& piston = state.control.piston;
  const double pressure = pressure_of(barostat).from, volume = state.box.volume();
  const double temperature = integrator.baths[0].temperature.from;
  double power = -state.control.baths[0].friction * barostat.twice_kinetic(piston);
  for (int axis = 0; axis < 3; ++axis) {
    const double push = seen.pressure_tensor[axis] * seen.volume / state.units.energy();
    power += piston.strain_rate[axis] * (push - pressure * volume + temperature);
  }
  // The last term goes with the T that the pistons feel.
  return (barostat.twice_kinetic(piston) + integrator.dt * power) / 2 + pressure * volume -
         temperature * std::log(volume);
}

/// What the baths and the pistons hold, in internal units.
double surrounding_energy(const Observables& seen, const State& state,
                          const Integrator& integrator) {
  double energy = integrator.sums_virial() ? piston_energy(seen, state, integrator) : 0;
  for (int number = 0; number < integrator.bath_count; ++number) {
    energy += integrator.baths[number].energy(state.control.baths[number]);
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
  if (conserves_energy(setting.stage)) {
    out.conserved_energy = out.potential_energy + out.kinetic_energy +
                           surrounding_energy(out, setting.state, setting.integrator) * unit;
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

bool conserves_energy(const Stage& stage) {
  if (stage.tolerance || stage.max_move || stage.swaps || stage.final_interactions ||
      stage.follows_goal() || !stage.propulsion.empty() || stage.zero_momentum_every > 0) {
    return false;
  }
  for (std::size_t number = 0; number <= stage.group_baths.size(); ++number) {
    if (!conserves_energy(bath_of(stage, number))) return false;
  }
  if (!stage.barostat) return true;
  for (int axis = 0; axis < 3; ++axis) {
    const Ramp& own = stage.barostat->pressure[axis];
    if (stage.barostat->piston[axis] < 0) continue;
    if (!is_constant(own) || own.from != pressure_of(*stage.barostat).from) return false;
  }
  return is_constant(stage.bath.temperature);
}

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
