#pragma once

#include <filesystem>

#include "io/frame.hpp"
#include "io/trajectory.hpp"

namespace warpstep::io {

/// The last whole frame of a particle file, with its warnings. Coordinates are never shifted or
/// wrapped, so they may lie outside the box. Throws InputError, which names the file and the line
/// or chunk.
[[nodiscard]] Frame read_start(const std::filesystem::path& path, const ReadOptions& options = {});

}  // namespace warpstep::io
