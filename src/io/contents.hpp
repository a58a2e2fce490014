#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/box.hpp"
#include "io/format.hpp"
#include "io/trajectory.hpp"

namespace warpstep::io {

/// What a particle file holds. Of a trajectory, the frame described is the first.
struct Contents {
  Format format = Format::table;
  std::int64_t frames = 0;
  std::int64_t particles = 0;
  std::vector<std::string> types;
  std::int64_t bonds = 0, angles = 0, dihedrals = 0;
  std::optional<Box> box;
  std::int64_t systems = 0;  ///< Zero if the file names none.
  /// What each column of a table is read as; "-" if it is not used.
  std::vector<std::string> columns;
  std::vector<std::string> warnings;
};

/// Throws InputError for a file that no run could read.
[[nodiscard]] Contents read_contents(const std::filesystem::path& path, ReadOptions options);

}  // namespace warpstep::io
