// The list of pair potentials. docs/adding-a-potential.md says what each struct declares.

/// 1 / r, but 0 at r = 0, so that a potential which is finite there gives its energy and no force.
template <class Real>
WARPSTEP_INLINE Real inverse_distance(Real r2) {
  return select(Real{0} < r2, reciprocal_sqrt(r2), Real{0});
}

/// sqrt(square)^exponent.
template <class Real>
WARPSTEP_INLINE Real power_of_root(Real square, Exponent<Real> exponent) {
  if (exponent.whole == 0) return exp(Real{0.5} * exponent.value * log(square));
  Real power = exponent.whole % 2 == 0 ? Real{1} : sqrt(square);
  for (int rest = exponent.whole / 2; rest > 0; rest /= 2) {
    if (rest % 2 != 0) power = power * square;
    square = square * square;
  }
  return power;
}

// clang-format off
#include "md/physics/lennard_jones.inc"
#include "md/physics/wca.inc"
#include "md/physics/mie.inc"
#include "md/physics/inverse_power.inc"
#include "md/physics/harmonic.inc"
#include "md/physics/hertzian.inc"
#include "md/physics/gaussian.inc"
#include "md/physics/morse.inc"
#include "md/physics/yukawa.inc"
#include "md/physics/soft_cosine.inc"
#include "md/physics/lennard_jones_93.inc"
// clang-format on

using Potentials = std::tuple<LennardJones, Wca, Mie, InversePower, Harmonic, Hertzian, Gaussian,
                              Morse, Yukawa, SoftCosine, LennardJones93>;
