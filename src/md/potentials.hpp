#pragma once

#include <array>
#include <optional>

#include "md/model.hpp"
#include "md/state.hpp"
#include "md/terms.hpp"

namespace warpstep::md {

/// In the user's units; nothing for an interaction that is zero everywhere.
std::optional<Scales> scales_of(const PairInteraction& pair);

/// The inner loop's coefficients, in internal units.
std::array<double, 2> coefficients_of(const PairInteraction& pair, const Units& units);

}  // namespace warpstep::md
