#pragma once

#include <vector>

#include "ensemble/model.hpp"
#include "run/field.hpp"

namespace warpstep::run {

/// `[stop]`, or a stage's own `stop`: its keys replace the rules in `inherited`.
ensemble::Stops read_stops(const Field& table, ensemble::Stops inherited);

/// A stage's `take_up`: a reason, a list of them, or true for all.
std::vector<ensemble::Reason> read_reasons(const Field& field);

/// Without the rules that stop a system for these reasons.
ensemble::Stops without(ensemble::Stops stops, const std::vector<ensemble::Reason>& reasons);

}  // namespace warpstep::run
