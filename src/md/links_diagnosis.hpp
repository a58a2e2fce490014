#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "md/model.hpp"
#include "md/state.hpp"

namespace warpstep::md {

/// Why a link of this particle has no finite force, if one has none: a sentence with the ids and
/// the lengths in the user's units, without the step or advice.
std::optional<std::string> explain_links(const State& state, const Structure& structure,
                                         const Interactions& interactions, std::uint32_t particle);

/// Throws InputError for a start with a bond that is longer than half the box, or past the limit of
/// its potential.
void check_links(const State& state, const Structure& structure, const Interactions& interactions);

}  // namespace warpstep::md
