#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "md/model.hpp"
#include "md/terms.hpp"
#include "run/field.hpp"

/// The keys of a potential, as it declares them: for pairs, links and walls alike.
namespace warpstep::run {

using Parameters = std::span<const md::Parameter>;

Words names_of(Parameters parameters);

/// The key of one of `all`, the parameters of `potential`. A missing one is set to its default, or
/// refused with what the potential takes.
Field parameter_field(const Field& table, const md::Parameter& parameter,
                      std::string_view potential, Parameters all);

/// A number in `range`, or `{ from, to }`.
md::Ramp read_value(const Field& field, md::Range range);

/// A value for each of `types`: one for all, a list in their order or a table by name. A ramp may
/// stand around these, or inside them.
std::vector<md::Ramp> read_values(const Field& field, const std::vector<std::string>& types,
                                  md::Range range);

/// The key `shift`, by default "none".
md::Shift read_shift(const Field& table);

}  // namespace warpstep::run
