#include "md/wiring.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "md/roles.hpp"

namespace warpstep::md {
namespace {

double drag_of(const Bath& bath, std::size_t type, const Units& units) {
  return bath.gamma.at(type) * units.time / units.mass;
}

template <class Real>
Role<Real> role_of(const State& state, const Stage& stage, std::size_t id) {
  const Part part = part_of(state, stage, id);
  const Bath& bath = bath_of(stage, part.bath);
  const double dt = stage.dt / state.units.time, mass = state.masses[id];
  double grip = 0, variance = 0;
  if (bath.thermostat == Thermostat::langevin) {
    grip = std::expm1(-drag_of(bath, state.types[id], state.units) * dt / mass);
    variance = -grip * (2 + grip) / mass;
  } else if (bath.thermostat == Thermostat::brownian) {
    grip = dt / drag_of(bath, state.types[id], state.units);
    variance = 2 * grip;
  }
  return {.grip = static_cast<Real>(grip),
          .spread = static_cast<Real>(std::sqrt(variance)),
          .groups = state.groups.empty() ? 0 : state.groups[id],
          .mobile = part.mobile,
          .bathed = part.bathed,
          .bath = part.bath,
          .thermostat = bath.thermostat};
}

template <class Real>
Drive<Real> drive_of(const Propulsion& propulsion, double dt, const Units& units) {
  if (propulsion.kind == Propulsion::Kind::none) return {};
  const double decay = std::expm1(-propulsion.rate * dt);
  const double variance = propulsion.kind == Propulsion::Kind::brownian ? 2 * propulsion.rate * dt
                                                                        : -decay * (2 + decay);
  return {propulsion.kind, static_cast<Real>(propulsion.force * units.length / units.energy()),
          static_cast<Real>(decay), static_cast<Real>(std::sqrt(variance))};
}

template <class Make>
auto keep_made(Shelf& shelf, std::size_t count, Make make) {
  std::vector<decltype(make(0))> made;
  made.reserve(count);
  for (std::size_t index = 0; index < count; ++index) made.push_back(make(index));
  return shelf.keep(made);
}

}  // namespace

template <class Real>
Wiring<Real> make_wiring(const Setting& setting, Shelf& shelf) {
  const State& state = setting.state;
  const Stage& stage = setting.stage;
  Wiring<Real> wiring;
  wiring.exclusions = list_exclusions(stage.exclusions, setting.structure, state.size(), shelf);
  if (setting.integrator.plain) return wiring;

  wiring.roles = keep_made(shelf, state.size(),
                           [&](std::size_t id) { return role_of<Real>(state, stage, id); });
  wiring.links = wire_links(setting.structure.topology, state.size(), shelf);
  wiring.sites = shelf.keep(state.sites);
  if (stage.bath.thermostat == Thermostat::dpd) {
    wiring.pair_drags = keep_made(shelf, stage.bath.gamma.size(), [&](std::size_t type) {
      return static_cast<Real>(drag_of(stage.bath, type, state.units));
    });
  }
  if (stage.propulsion.empty()) return wiring;
  wiring.drives = keep_made(shelf, stage.propulsion.size(), [&](std::size_t type) {
    return drive_of<Real>(stage.propulsion[type], stage.dt, state.units);
  });
  for (Vec3<Real>*& side : wiring.headings) {
    side = keep_made(shelf, state.size(),
                     [&](std::size_t id) { return vec_cast<Real>(state.headings[id]); });
  }
  return wiring;
}

TermTables::TermTables(const Interactions& interactions, const Topology& topology,
                       const Units& units)
    : tables{{link_entries<float>(interactions, topology, units),
              external_entries<float>(interactions, units)},
             {link_entries<double>(interactions, topology, units),
              external_entries<double>(interactions, units)}} {}

template Wiring<float> make_wiring(const Setting&, Shelf&);
template Wiring<double> make_wiring(const Setting&, Shelf&);

}  // namespace warpstep::md
