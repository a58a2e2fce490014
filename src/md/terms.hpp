#pragma once

#include <array>

/// The plain data that the formulas in physics/ take and return. `Real` is a float, a double or a
/// `Pack` of either.
namespace warpstep::md {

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

/// One potential between one pair of types, sized to be read by one vector load.
template <class Real>
struct alignas(4 * sizeof(Real)) PairEntry {
  std::array<Real, 2> coefficients;
  Real cutoff2;      ///< Zero where there is no interaction.
  Real force_shift;  ///< The force at the cutoff under the `force` shift, otherwise zero.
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
