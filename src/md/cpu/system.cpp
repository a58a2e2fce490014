#include "md/cpu/system.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <utility>

#include "md/physics.hpp"
#include "md/quanta.hpp"

namespace warpstep::md::cpu {

template <class Real>
PairColumns<Real>::PairColumns(const PairTable& table, double quantum) {
  const std::vector<PairEntry<Real>> entries = table.entries<Real>();
  for (Column<Real>* column : {&coefficients[0], &coefficients[1], &cutoff2, &force_shift}) {
    column->resize(entries.size() + max_lanes);
  }
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    coefficients[0][entry] = static_cast<Real>(entries[entry].coefficients[0] / quantum);
    coefficients[1][entry] = static_cast<Real>(entries[entry].coefficients[1] / quantum);
    cutoff2[entry] = entries[entry].cutoff2;
    force_shift[entry] = static_cast<Real>(entries[entry].force_shift / quantum);
  }
}

template <class Real>
Rules<Real>::Rules(const Setting& setting)
    : table(setting.pairs), for_forces(setting, shelf), for_energies(setting, shelf) {
  // A spline's origin is an integer's bits, so entries are compared as bytes.
  const auto bytes = [](const LayerEntry<double>& entry) {
    return std::bit_cast<std::array<std::byte, sizeof entry>>(entry);
  };
  const PairView<double>& pairs = for_energies.pairs;
  const int layer_size = pairs.types * pairs.types;
  for (int place = 0; place < pairs.layer_count * layer_size && !typed; ++place) {
    const int first = place - place % layer_size;
    typed = bytes(pairs.entries[place]) != bytes(pairs.entries[first]) ||
            pairs.energy_shifts[place] != pairs.energy_shifts[first];
  }
}

template <class Real>
System<Real>::System(const Setting& setting, std::size_t lane_count)
    : integrator(setting.integrator),
      wiring(make_wiring<Real>(setting, shelf)),
      rules(std::make_unique<Rules<Real>>(setting)),
      particles(setting.state, wiring),
      force_exponent(setting.state.force_exponent),
      lanes_(lane_count) {
  fit_force_pairs();
  fit_extents();
}

template <class Real>
bool System<Real>::set_interactions(const Setting& setting) {
  const bool reaches_differ = setting.pairs.reaches != rules->table.reaches ||
                              setting.pairs.max_cutoff != rules->table.max_cutoff;
  integrator = setting.integrator;
  rules = std::make_unique<Rules<Real>>(setting);
  fit_force_pairs();
  if (reaches_differ) fit_extents();
  return reaches_differ;
}

template <class Real>
void System<Real>::set_state(const Setting& setting) {
  integrator = setting.integrator;
  particles.set(setting.state);
  set_force_exponent(setting.state.force_exponent);
  if (rules->table.sized) fit_extents();
}

template <class Real>
void System<Real>::set_particles(const Wiring<Real>& their_wiring, Particles<Real> others) {
  wiring = their_wiring;
  particles = std::move(others);
  fit_extents();
}

template <class Real>
void System<Real>::set_force_exponent(int exponent) {
  if (exponent != std::exchange(force_exponent, exponent)) fit_force_pairs();
}

template <class Real>
void System<Real>::set_list(const Edges& frame, double skin) {
  list_metric = make_metric<Real>(frame, fixed_bits<Real>);
  if (skin == std::exchange(list_skin_, skin)) return;
  const std::vector<Reach>& reaches = rules->table.reaches;
  list_ranges = {reaches, skin, reaches.size()};
  const double range = usual_reach > 0 ? (usual_reach + skin) * (1 + range_margin) : 0.0;
  search_range2 = static_cast<Real>(range * range);
}

template <class Real>
void System<Real>::fit_extents() {
  Extents<Real> extents(rules->table, particles);
  usual_reach = extents.usual;
  particles.overhangs = std::move(extents.overhangs);
  force_ranges = {rules->table.reaches, 0, lanes_};
  list_skin_ = -1;
}

template <class Real>
void System<Real>::fit_force_pairs() {
  if (rules->table.form == PairForm::spline || rules->table.form == PairForm::general) return;
  force_pairs = {rules->table, force_quantum<Real>(force_exponent)};
}

template <class Real>
int System<Real>::gauge_reading(const Moment& now, std::size_t index) const {
  const Motion<Real>& motion = particles.motion(now.step);
  const Vec3d velocity = vec_cast<double>(element(motion.velocities, index));
  int reading = gauge::motion_reading(particles.masses[index], physics::squared_length(velocity),
                                      integrator.dt);

  const Vec3<Fixed<Real>> here = element(motion.coordinates, index);
  const Triangular<double> metric = make_metric<double>(now.frame, fixed_bits<Real>);
  const double reach = 1.001 * rules->table.max_cutoff * power_of_two(fixed_bits<Real>);
  const double reach_x = reach / widths(now.frame).x, reach_y = reach / widths(now.frame).y;
  const auto diameter = [this](std::size_t of) -> double {
    return particles.diameters.empty() ? 0 : particles.diameters[of];
  };
  particles.for_each([&](std::size_t other) {
    const auto difference = [&](int axis) {
      return static_cast<double>(wrapping_subtract(here[axis], motion.coordinates[axis][other]));
    };
    if (std::abs(difference(0)) > reach_x || std::abs(difference(1)) > reach_y || other == index ||
        wiring.exclusions.excludes(particles.id(index), particles.id(other))) {
      return;
    }
    const double r2 = physics::squared_length(
        physics::transform<true>(metric, Vec3d{difference(0), difference(1), difference(2)}));
    const PairTerm<double> term = physics::sum_of_layers(
        rules->for_energies.pairs, r2, static_cast<int>(particles.types[index]),
        static_cast<int>(particles.types[other]), diameter(index), diameter(other));
    reading = std::max(reading, gauge::pair_reading(term.force_over_r, r2));
  });
  return reading;
}

template <class Real>
std::size_t System<Real>::memory() const {
  return particles.memory() + shelf.bytes();
}

template struct System<float>;
template struct System<double>;

}  // namespace warpstep::md::cpu
