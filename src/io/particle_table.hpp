#pragma once

#include "io/frame.hpp"
#include "io/line_reader.hpp"
#include "io/trajectory.hpp"

namespace warpstep::io {

/// A table with a row for each particle, as one frame with no box. Throws InputError.
[[nodiscard]] Frame read_particle_table(LineReader& source, const ReadOptions& options);

}  // namespace warpstep::io
