#pragma once

#include <filesystem>

#include "io/frame.hpp"

namespace warpstep::io {

/// The last frame of a GSD, extended XYZ or plain XYZ file; the format is known from the content,
/// and text may be gzipped. Coordinates are never shifted or wrapped, so they may lie outside the
/// box. Throws InputError, which names the file and the line or chunk.
[[nodiscard]] Frame read_start(const std::filesystem::path& path);

}  // namespace warpstep::io
