#pragma once

#include <filesystem>
#include <string_view>

#include "md/curve.hpp"

namespace warpstep::run {

/// A tabulated potential: columns r, u and optionally the force, or a LAMMPS pair table, whose
/// `keyword` may be empty if the file holds only one. Throws InputError.
md::CurveRows read_pair_file(const std::filesystem::path& path, std::string_view keyword);

}  // namespace warpstep::run
