#pragma once

#include <string>

#include "md/engine.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::md {

/// A device's costs, as multiples of walking a list that has no skin.
struct ListCosts {
  double
      fixed_rebuild;  ///< The part of a rebuild that does not grow with the list, over `rebuild`.
  double rebuild;     ///< The part that does, with no skin.
};

struct SkinChoice {
  tune::Knob knob;  ///< In the user's units.
  double skin;      ///< The first guess, in internal units.
  std::string reason;
};

/// Weighs a longer list against rarer rebuilds.
SkinChoice choose_skin_for(const Workload& workload, const ListCosts& costs);

}  // namespace warpstep::md
