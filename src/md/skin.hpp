#pragma once

#include <string>

#include "md/engine.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::md {

/// A device's costs, as multiples of walking a list that has no skin.
struct ListCosts {
  double fixed_step;  ///< The part of a step that does not grow with the list.
  double rebuild;     ///< Of a list with no skin; it grows as the list does.
};

struct SkinChoice {
  tune::Knob knob;  ///< In the user's units.
  double skin;      ///< The first guess, in internal units.
  std::string reason;
};

/// Weighs a longer list against rarer rebuilds.
SkinChoice choose_skin_for(const Workload& workload, const ListCosts& costs);

}  // namespace warpstep::md
