#pragma once

#include "io/body_file.hpp"
#include "io/line_reader.hpp"

namespace warpstep::io {

/// Fills in `file` from a table of states or elements, one row at a time. Throws InputError.
void read_table(LineReader& source, const BodyOptions& options, BodyFile& file);

}  // namespace warpstep::io
