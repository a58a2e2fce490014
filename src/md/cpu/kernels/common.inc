// What every file of kernels starts from, inside each target's namespace.

namespace hn = hwy::HWY_NAMESPACE;

// clang-format off
#include "cpu/pack.inc"
#include "md/cpu/kernels/pack.inc"
#include "md/physics/formulas.inc"
#include "md/cpu/kernels/tile.inc"
#include "md/cpu/kernels/lane_total.inc"
// clang-format on

// Those files are compiled apart, and offer each other these.

template <class Real>
void choose_force_kernels(const PairTable& table, bool with_virial, Kernels<Real>& kernels);
template <class Real>
void choose_update_kernels(Kernels<Real>& kernels);

/// Fills `Domain::near` from the rows that start at `first_row`; `in_full`, with its indices and
/// differences.
template <class Real, bool in_full>
void find_near_pairs(const System<Real>& system, const Instant<Real>& now, std::size_t first_row,
                     Domain<Real>& domain);
/// The same, with their forces in internal units.
template <class Real>
void find_near_forces(const System<Real>& system, const Instant<Real>& now, std::size_t first_row,
                      Domain<Real>& domain);

/// Pairs side by side, as in `NearPairs`.
template <class Real>
struct PairArrays {
  std::size_t size;
  const Real* r2;
  const Fixed<Real>* places;
  std::array<const Real*, 2> diameters;
  Real *force_over_r, *energy;
};

/// Writes what all layers add up to. Places are read only if the table is `typed`.
template <class Real, bool with_energy>
void sum_layers(const PairView<Real>& table, bool typed, const PairArrays<Real>& pairs);
