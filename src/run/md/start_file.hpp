#pragma once

#include <filesystem>

#include "run/md/system.hpp"

namespace warpstep::run {

/// The particles, types and box of `[system] file`, before any rescaling.
System read_start_file(const Field& table, const Field& file, const std::filesystem::path& base,
                       Observer& observer);

}  // namespace warpstep::run
