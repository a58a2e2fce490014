#include "md/cpu/system.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "md/physics.hpp"
#include "md/quanta.hpp"

namespace warpstep::md::cpu {

template <class Real>
PairColumns<Real>::PairColumns(const PairTable& table, double quantum)
    : types(table.types), layers(table.layers) {
  const std::vector<PairEntry<Real>> entries = table.entries<Real>();
  for (Column<Real>* column :
       {&coefficients[0], &coefficients[1], &cutoff2, &force_shift, &energy_shift}) {
    column->resize(entries.size() + max_lanes);
  }
  for (std::size_t entry = 0; entry < entries.size(); ++entry) {
    coefficients[0][entry] = static_cast<Real>(entries[entry].coefficients[0] / quantum);
    coefficients[1][entry] = static_cast<Real>(entries[entry].coefficients[1] / quantum);
    cutoff2[entry] = entries[entry].cutoff2;
    force_shift[entry] = static_cast<Real>(entries[entry].force_shift / quantum);
    shifts_force = shifts_force || entries[entry].force_shift != 0;
    energy_shift[entry] = static_cast<Real>(table.energy_shifts[entry] / quantum);
  }
}

template <class Real>
ListRanges<Real>::ListRanges(const PairColumns<double>& pairs, double list_skin)
    : skin(list_skin), types(pairs.types), squares(types * types + max_lanes) {
  // Reaching a little further than needed covers the rounding of every distance.
  constexpr double margin = 1 + 0x1p-14;
  for (std::size_t entry = 0; entry < pairs.layers * types * types; ++entry) {
    if (pairs.cutoff2[entry] == 0) continue;
    const double range = (std::sqrt(pairs.cutoff2[entry]) + skin) * margin;
    Real& square = squares[entry % (types * types)];
    square = std::max(square, static_cast<Real>(range * range));
  }
  const auto [smallest, largest] = std::ranges::minmax(std::span(squares).first(types * types));
  largest2 = largest;
  differ = smallest != largest;
}

template <class Real>
System<Real>::System(const State& state, PairTable pair_table, double time_step)
    : particles(state),
      table(std::move(pair_table)),
      frame(state.frame),
      dt(time_step),
      geometry(make_geometry<Real>(frame, dt, table.max_cutoff)),
      double_metric(make_metric<double>(frame, fixed_bits<Real>)),
      force_exponent(state.force_exponent),
      force_pairs(table, force_quantum<Real>(force_exponent)),
      energy_pairs(table, energy_quantum(force_exponent)) {}

template <class Real>
void System<Real>::set_force_exponent(int exponent) {
  if (exponent == std::exchange(force_exponent, exponent)) return;
  force_pairs = {table, force_quantum<Real>(exponent)};
  energy_pairs = {table, energy_quantum(exponent)};
}

template <class Real>
int System<Real>::gauge_reading(std::int64_t step, std::size_t index) const {
  const Motion<Real>& now = particles.motion(step);
  const Vec3d velocity = vec_cast<double>(element(now.velocities, index));
  int reading =
      gauge::motion_reading(particles.masses[index], physics::squared_length(velocity), dt);

  const Vec3<Fixed<Real>> here = element(now.coordinates, index);
  const double reach = 1.001 * table.max_cutoff * power_of_two(fixed_bits<Real>);
  const double reach_x = reach / frame.width(0), reach_y = reach / frame.width(1);
  const std::size_t types = table.types;
  for (std::size_t other = particles.first; other < particles.size; ++other) {
    const auto difference = [&](int axis) {
      return static_cast<double>(wrapping_subtract(here[axis], now.coordinates[axis][other]));
    };
    if (std::abs(difference(0)) > reach_x || std::abs(difference(1)) > reach_y || other == index) {
      continue;
    }
    const double r2 = physics::squared_length(physics::transform<true>(
        double_metric, Vec3d{difference(0), difference(1), difference(2)}));
    double force_over_r = 0;
    for (std::size_t layer = 0; layer < static_cast<std::size_t>(table.layers); ++layer) {
      const std::size_t at =
          (layer * types + particles.types[index]) * types + particles.types[other];
      const PairEntry<double> entry{
          {energy_pairs.coefficients[0][at], energy_pairs.coefficients[1][at]},
          energy_pairs.cutoff2[at],
          energy_pairs.force_shift[at]};
      force_over_r += physics::truncated_pair<true>(r2, entry).force_over_r;
    }
    reading =
        std::max(reading, gauge::pair_reading(force_over_r * energy_quantum(force_exponent), r2));
  }
  return reading;
}

template struct ListRanges<float>;
template struct ListRanges<double>;
template struct System<float>;
template struct System<double>;

}  // namespace warpstep::md::cpu
