#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "md/model.hpp"
#include "md/state.hpp"
#include "md/terms.hpp"

/// The list of potentials in physics/, for code that meets them by name.
namespace warpstep::md {

struct PotentialInfo {
  using Values = std::span<const double>;  ///< One for each of `parameters`.

  std::string_view name;
  int kind;  ///< Its place in the list.
  std::span<const Parameter> parameters;
  double (*cutoff)(Values);               ///< Where it ends by itself. Null for one that does not.
  std::string_view (*objection)(Values);  ///< Why the values do not go together; usually empty.
  Scales (*scales)(Values, double cutoff);
  Coefficients<double> (*coefficients)(Values);
};

const std::vector<PotentialInfo>& potentials();
const PotentialInfo& potential_named(std::string_view name);

std::vector<double> in_internal_units(std::span<const Parameter> parameters,
                                      std::span<const double> values, const Units& units);

/// In the user's units; nothing for an interaction that is known to be zero everywhere. A curve's
/// energy may be zero.
std::optional<Scales> scales_of(const PairInteraction& pair);

/// The largest distance at which it acts, among particles with diameters in this range.
double reach_of(const PairInteraction& pair, double smallest_diameter, double largest_diameter);

/// What a shift adds to a potential.
struct ShiftTerms {
  Shift shift = Shift::none;
  double constant = 0;
  std::array<double, 2> factors{};  ///< As `LayerEntry::shift`.

  [[nodiscard]] PairTerm<double> applied_to(PairTerm<double> term, double r) const;
};

/// `slope` is the derivative of force / r by r^2, at the cutoff.
ShiftTerms shift_terms(Shift shift, double cutoff, PairTerm<double> at_cutoff, double slope);

/// The arguments of `physics::layer_term` for one interaction, in internal units.
struct LoneLayer {
  Layer<double> layer;
  LayerEntry<double> entry;
  double energy_shift;
};

/// For an interaction with no curve.
LoneLayer layer_of(const PairInteraction& pair, const Units& units);

}  // namespace warpstep::md
