#pragma once

#include <optional>
#include <string_view>

#include "run/node.hpp"

namespace warpstep::run {

/// Where a key belongs in a run file of the kind that `root` has, such as "under [system]": for one
/// that is known but stands in another table, as when a line is added at the end of a file.
std::optional<std::string_view> home_of(std::string_view key, const Node& root);

}  // namespace warpstep::run
