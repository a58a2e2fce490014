#pragma once

#include <string_view>

namespace warpstep::run {

/// Changes whenever the engines' sources or compilers do, and with them the best plans.
std::string_view build_fingerprint();

}  // namespace warpstep::run
