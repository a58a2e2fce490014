#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/portable.hpp"
#include "md/interactions.hpp"

/// The plain data that the formulas in physics/ take and return. `Real` is a float, a double or a
/// `Pack` of either.
namespace warpstep::md {

enum class Range : std::uint8_t { any, non_negative, positive };

/// One of a potential's keys in a run file. Its unit is energy^`energy` length^`length`.
struct Parameter {
  std::string_view name;
  int energy = 0;
  int length = 0;
  Range range = Range::non_negative;
  std::optional<double> fallback{};  ///< Without one, the key is required.
};

/// A potential's own length and energy, from which internal units are chosen.
struct Scales {
  double length;
  double energy;
};

template <class Real>
struct PairTerm {
  Real energy;
  Real force_over_r;  ///< Positive when repulsive.
};

/// What a potential's inner loop needs, worked out once for each pair of types.
template <class Real>
using Coefficients = std::array<Real, 4>;

/// For each coefficient of a layer: its value, if that is one small whole number, and otherwise 0.
using WholeNumbers = std::array<std::uint8_t, 4>;

/// How a potential is handed each coefficient. It takes this type for an exponent, else `Real`.
template <class Real>
struct Exponent {
  Real value;
  int whole;  ///< See `WholeNumbers`.

  WARPSTEP_INLINE operator Real() const { return value; }  // NOLINT(google-explicit-constructor)
};

/// One pair of types in the forms that have one layer, sized to be read by one vector load.
template <class Real>
struct alignas(4 * sizeof(Real)) PairEntry {
  /// Those of `LennardJones`; or a spline's scale and origin, the latter being an integer's bits.
  std::array<Real, 2> coefficients;
  Real cutoff2;      ///< Zero where there is no interaction.
  Real force_shift;  ///< The force at the cutoff under the `force` shift, otherwise zero.
};

/// One pair of types in one layer of the general form.
template <class Real>
struct alignas(4 * sizeof(Real)) LayerEntry {
  Coefficients<Real> coefficients;
  Real cutoff2;  ///< Zero where there is no interaction.
  /// Under the `force` shift, the force at the cutoff; under `smooth`, the factors of r^2 and r^4.
  std::array<Real, 2> shift;
  Real reference;  ///< See `Sizing`.
};

/// Stands for a formula or a table, where a place in the list of potentials is expected.
inline constexpr int spline_kind = -1;

/// What all pairs of types in a layer share, so that no branch on it splits a vector or a warp.
template <class Scalar>
struct alignas(16) Layer {
  Scalar nonadditivity = 0;
  int potential = 0;  ///< A place in `physics::Potentials`, or `spline_kind`.
  WholeNumbers whole{};
  Sizing sizing = Sizing::none;
  Shift shift = Shift::none;   ///< Never `energy`, whose constant stands apart.
  std::uint8_t knot_bits = 0;  ///< A spline has 2^knot_bits pieces in each octave of r^2.
};

/// One piece of a spline, lowest power first, sized to be read by one vector load.
template <class Real>
struct alignas(4 * sizeof(Real)) Cubic {
  std::array<Real, 4> coefficients;
};

/// A PairTable of any form, as the general form sees it.
template <class Real>
struct PairView {
  int types;
  int layer_count;  ///< At least 1.
  const Layer<Real>* layers;
  const LayerEntry<Real>* entries;  ///< At (layer * types + type) * types + other type.
  const Real* energy_shifts;        ///< Added to the energy inside the cutoff; indexed as entries.
  const Cubic<Real>* force_pieces;  ///< Of all splines, by knot index. Null if there is none.
  const Cubic<Real>* energy_pieces;
};

/// An upper triangular matrix: the box's edges over the range of a coordinate, or their inverse.
template <class Real>
struct Triangular {
  Real xx, yy, zz, xy, xz, yz;
};

/// A change of velocity: v += damping * v + impulse * force / mass, the force in quanta.
template <class Real>
struct Kick {
  Real damping;
  Real impulse;
};

}  // namespace warpstep::md
