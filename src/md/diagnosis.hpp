#pragma once

#include <cstdint>
#include <string>

#include "md/model.hpp"
#include "md/state.hpp"

/// Messages for a system that cannot go on. An engine names one particle; these find its partner.
namespace warpstep::md {

std::string explain_overlap(const State& state, const Stage& stage, std::uint32_t particle);

/// `state` is the last good one.
std::string explain_blow_up(const State& state, const Stage& stage, std::uint32_t particle);

}  // namespace warpstep::md
