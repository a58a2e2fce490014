#pragma once

#include <cstddef>
#include <vector>

#include "md/cpu/particles.hpp"
#include "md/pair_table.hpp"

namespace warpstep::md::cpu {

/// Reaching this much further than needed covers the rounding of every distance.
inline constexpr double range_margin = 0x1p-14;

/// Each pair's `Reach` plus a skin, by columns from which a vector can be loaded.
template <class Real>
struct PairRanges {
  PairRanges() = default;
  /// With more than `most_entries` pairs of types, the longest range stands for all.
  PairRanges(const std::vector<Reach>& reaches, double skin, std::size_t most_entries);

  bool sized = false;
  std::size_t entries = 1;  ///< 1 if all are alike, and that one then fills a vector.
  /// The range is `base` + `slope` * the sum of the diameters. If not `sized`, `base` is its
  /// square.
  Column<Real> base, slope;
};

/// The search looks as far as most pairs reach, and sees larger particles as having a size: no pair
/// reaches beyond `usual` plus both its overhangs.
template <class Real>
struct Extents {
  Extents(const PairTable& table, const Particles<Real>& particles);

  double usual = 0;
  Column<Real> overhangs;  ///< Empty if there is none.
};

}  // namespace warpstep::md::cpu
