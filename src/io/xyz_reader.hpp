#pragma once

#include <optional>

#include "io/frame.hpp"
#include "io/line_reader.hpp"

namespace warpstep::io {

/// The next frame of a plain, extended or RUMD XYZ file, or nothing at its end. Memory follows the
/// rows that are there, whatever the count claims. Throws InputError.
[[nodiscard]] std::optional<Frame> read_xyz_frame(LineReader& source,
                                                  ZeroMass zero_mass = ZeroMass::refused);
/// Passes over it. False at the end.
bool skip_xyz_frame(LineReader& source);

}  // namespace warpstep::io
