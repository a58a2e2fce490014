#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace warpstep {

/// The vector targets that this build and this processor share, best first: "AVX3", "AVX2", ...
std::vector<std::string> vector_targets();

/// Where one of those stands in a table that HWY_EXPORT made. Throws InputError for any other name.
std::size_t dispatch_index(const std::string& target);

}  // namespace warpstep
