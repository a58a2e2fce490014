#pragma once

#include <cstddef>
#include <vector>

#include "md/model.hpp"
#include "md/state.hpp"
#include "md/terms.hpp"

namespace warpstep::md {

/// The inner loops that are compiled. The model picks one; a plan never does.
enum class PairForm {
  single,   ///< One entry serves every pair, in an untilted box, with no force shift.
  mixture,  ///< The same, with an entry for each pair of types.
  general,  ///< Any box, shift and number of layers.
};

/// The pair interactions in internal units. Potentials that add up on one pair of types stand in
/// successive layers, and their forces are added in layer order before rounding to quanta.
struct PairTable {
  PairTable(const std::vector<PairInteraction>& pairs, std::size_t type_count, const State& state);

  /// Entry (layer * types + first type) * types + second type; symmetric in the types.
  template <class Real>
  [[nodiscard]] std::vector<PairEntry<Real>> entries() const;

  int types = 1;
  int layers = 1;
  PairForm form = PairForm::single;
  double max_cutoff = 0;
  std::vector<double>
      energy_shifts;  ///< Added to the energy inside the cutoff; indexed as entries.

 private:
  std::vector<PairEntry<double>> entries_;
  double half_width_ = 0;
};

}  // namespace warpstep::md
