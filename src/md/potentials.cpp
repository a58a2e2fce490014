#include "md/potentials.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <tuple>

#include "md/curve.hpp"
#include "md/dual.hpp"
#include "md/physics.hpp"

namespace warpstep::md {
namespace {

using Values = PotentialInfo::Values;

template <class Potential>
auto arguments(Values values) {
  std::array<double, Potential::parameters.size()> copy{};
  std::copy_n(values.begin(), copy.size(), copy.begin());
  return std::tuple_cat(copy);
}

/// A potential's `scales` may take the cutoff after its parameters.
template <class Potential>
Scales scales_with(Values values, [[maybe_unused]] double cutoff) {
  const auto own = arguments<Potential>(values);
  return std::apply(
      [&](auto... each) {
        if constexpr (std::is_invocable_v<decltype(Potential::scales), decltype(each)...>) {
          return Potential::scales(each...);
        } else {
          return Potential::scales(each..., cutoff);
        }
      },
      own);
}

template <class Potential>
PotentialInfo describe(int kind) {
  PotentialInfo info{.name = Potential::name,
                     .kind = kind,
                     .parameters = Potential::parameters,
                     .cutoff = nullptr,
                     .objection = [](Values) { return std::string_view(); },
                     .scales = scales_with<Potential>,
                     .coefficients =
                         [](Values values) {
                           Coefficients<double> padded{};
                           std::ranges::copy(
                               std::apply(Potential::coefficients, arguments<Potential>(values)),
                               padded.begin());
                           return padded;
                         }};
  if constexpr (requires { Potential::cutoff; }) {
    info.cutoff = [](Values values) {
      return std::apply(Potential::cutoff, arguments<Potential>(values));
    };
  }
  if constexpr (requires { Potential::objection; }) {
    info.objection = [](Values values) {
      return std::apply(Potential::objection, arguments<Potential>(values));
    };
  }
  return info;
}

template <class Real>
PairTerm<Real> bare_term(int kind, Real r2, const Coefficients<double>& values) {
  const Coefficients<Real> coefficients = {Real{values[0]}, Real{values[1]}, Real{values[2]},
                                           Real{values[3]}};
  return physics::with_listed_potential(
      kind, [&](auto potential) { return physics::bare_term(potential, r2, coefficients); });
}

WholeNumbers whole_numbers(const Coefficients<double>& coefficients) {
  WholeNumbers whole{};
  for (std::size_t place = 0; place < whole.size(); ++place) {
    const double value = coefficients[place];
    if (value >= 1 && value <= 255 && value == std::floor(value)) {
      whole[place] = static_cast<std::uint8_t>(value);
    }
  }
  return whole;
}

}  // namespace

const std::vector<PotentialInfo>& potentials() {
  static const std::vector<PotentialInfo> all = std::apply(
      [](auto... potential) {
        int kind = 0;
        return std::vector{describe<decltype(potential)>(kind++)...};
      },
      physics::Potentials{});
  return all;
}

const PotentialInfo& potential_named(std::string_view name) {
  const auto found = std::ranges::find(potentials(), name, &PotentialInfo::name);
  if (found == potentials().end()) throw std::logic_error("No potential " + std::string(name));
  return *found;
}

std::vector<double> in_internal_units(std::span<const Parameter> parameters,
                                      std::span<const double> values, const Units& units) {
  std::vector<double> converted;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    converted.push_back(values[index] / std::pow(units.energy(), parameters[index].energy) /
                        std::pow(units.length, parameters[index].length));
  }
  return converted;
}

std::optional<Scales> scales_of(const PairInteraction& pair) {
  if (pair.cutoff == 0) return std::nullopt;
  if (pair.curve) return scales_of(*pair.curve, pair.parameters, pair.cutoff);
  const Scales scales = potential_named(pair.potential).scales(pair.parameters, pair.cutoff);
  if (scales.length == 0 || scales.energy == 0) return std::nullopt;
  return Scales{.length = std::abs(scales.length), .energy = std::abs(scales.energy)};
}

double reach_of(const PairInteraction& pair, double smallest_diameter, double largest_diameter) {
  if (pair.sizing == Sizing::none || pair.cutoff == 0) return pair.cutoff;
  // A negative nonadditivity swells unlike pairs. The gap is the one that swells them most.
  const double swelling = std::max(-pair.nonadditivity, 0.0);
  const double best_gap = swelling > 0 ? largest_diameter - 0.5 / swelling : 0;
  const double gap = std::clamp(best_gap, 0.0, largest_diameter - smallest_diameter);
  const double diameter = (largest_diameter - gap / 2) * (1 + swelling * gap);
  return pair.sizing == Sizing::scale ? pair.cutoff * (diameter / pair.reference)
                                      : std::max(pair.cutoff + (diameter - pair.reference), 0.0);
}

PairTerm<double> ShiftTerms::applied_to(PairTerm<double> term, double r) const {
  if (shift == Shift::force) term = physics::with_force_shift(term, r * r, factors[0] / r);
  if (shift == Shift::smooth)
    term = physics::with_smooth_shift(term, r * r, factors[0], factors[1]);
  return {term.energy + constant, term.force_over_r};
}

ShiftTerms shift_terms(Shift shift, double cutoff, PairTerm<double> at_cutoff, double slope) {
  if (shift == Shift::none) return {};
  if (shift == Shift::energy) return {.constant = -at_cutoff.energy};
  if (shift == Shift::force) {
    const double force = at_cutoff.force_over_r * cutoff;
    return {shift, -at_cutoff.energy - force * cutoff, {force, 0}};
  }
  const double cutoff2 = cutoff * cutoff;
  const double c4 = slope / 4;
  const double c2 = at_cutoff.force_over_r / 2 - 2 * c4 * cutoff2;
  return {shift, -at_cutoff.energy - (c2 + c4 * cutoff2) * cutoff2, {c2, c4}};
}

LoneLayer layer_of(const PairInteraction& pair, const Units& units) {
  const PotentialInfo& potential = potential_named(pair.potential);
  const Coefficients<double> coefficients =
      potential.coefficients(in_internal_units(potential.parameters, pair.parameters, units));
  const double cutoff = pair.cutoff / units.length;
  const double cutoff2 = cutoff * cutoff;
  const ShiftTerms shift = shift_terms(
      pair.shift, cutoff, bare_term(potential.kind, cutoff2, coefficients),
      bare_term(potential.kind, dual::Dual{cutoff2, 1}, coefficients).force_over_r.slope);

  LoneLayer lone{.layer = {.nonadditivity = pair.nonadditivity * units.length,
                           .potential = potential.kind,
                           .whole = whole_numbers(coefficients),
                           .sizing = pair.sizing,
                           .shift = shift.shift},
                 .entry = {coefficients, cutoff2, shift.factors, pair.reference / units.length},
                 .energy_shift = shift.constant};
  if (potential.name == physics::Wca::name) {  // So that it shares the loops of Lennard-Jones.
    lone.layer.potential = potential_named(physics::LennardJones::name).kind;
    lone.energy_shift += std::exchange(lone.entry.coefficients[2], 0);
  }
  return lone;
}

}  // namespace warpstep::md
