// RUMD's XYZ (Bailey et al. 2017, SciPost Physics 3, 038), whose comment line has keys of its own.
#pragma once

#include <string_view>

#include "io/line_reader.hpp"
#include "io/xyz_header.hpp"

namespace warpstep::io {

[[nodiscard]] bool is_rumd_header(std::string_view comment);

/// `comment` is the line that `source` gave last. Throws InputError.
[[nodiscard]] xyz::Header parse_rumd_header(std::string_view comment, const LineReader& source);

}  // namespace warpstep::io
