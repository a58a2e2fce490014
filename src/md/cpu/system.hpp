#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "md/cpu/particles.hpp"
#include "md/geometry.hpp"
#include "md/pair_table.hpp"

namespace warpstep::md::cpu {

/// A PairTable by columns, padded so that a vector can be loaded at the start of any layer.
template <class Real>
struct PairColumns {
  /// Forces and energies come out in units of `quantum`. It is a power of two and a potential is
  /// linear in its coefficients, so dividing them once gives the bits of dividing every term.
  PairColumns(const PairTable& table, double quantum);

  int types, layers;
  bool shifts_force = false;
  std::array<Column<Real>, 2> coefficients;
  Column<Real> cutoff2, force_shift, energy_shift;
};

/// How far the list reaches for each pair of types: to its longest cutoff, plus the skin.
template <class Real>
struct ListRanges {
  ListRanges() = default;
  ListRanges(const PairColumns<double>& pairs, double list_skin);

  double skin = -1;
  std::size_t types = 0;
  Column<Real> squares;  ///< Laid out as a layer of `PairColumns`; zero where types do not meet.
  Real largest2 = 0;
  bool differ = false;
};

/// What the vector loops work on.
template <class Real>
struct System {
  System(const State& state, PairTable pair_table, double time_step);

  void set_force_exponent(int exponent);
  /// One particle's reading of the typical force; see `gauge`.
  [[nodiscard]] int gauge_reading(std::int64_t step, std::size_t index) const;

  Particles<Real> particles;
  PairTable table;
  Box frame;
  double dt;
  Geometry<Real> geometry;
  Triangular<double> double_metric;

  int force_exponent;
  PairColumns<Real> force_pairs;     ///< In `force_quantum`.
  PairColumns<double> energy_pairs;  ///< In `energy_quantum`.
  ListRanges<Real> list_ranges;
};

}  // namespace warpstep::md::cpu
