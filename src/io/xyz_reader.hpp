#pragma once

#include <optional>

#include "io/frame.hpp"
#include "io/line_reader.hpp"

namespace warpstep::io {

/// The next frame of an extended or plain XYZ file, or nothing at its end. Memory follows the rows
/// that are there, whatever the count claims. Throws InputError.
[[nodiscard]] std::optional<Frame> read_xyz_frame(LineReader& source);

}  // namespace warpstep::io
