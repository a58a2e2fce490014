#pragma once

#include <cstdint>
#include <string>

#include "md/engine.hpp"

/// Messages for a system that cannot go on. An engine names one particle; these find the cause.
namespace warpstep::md {

std::string explain_overlap(const Setting& setting, std::uint32_t particle);

/// The setting's state is the last good one.
std::string explain_blow_up(const Setting& setting, std::uint32_t particle);

/// For a snapshot, which has no state to look into.
std::string explain_lost_velocity(std::int64_t step, std::uint32_t particle);

}  // namespace warpstep::md
