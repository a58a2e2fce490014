#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/cell.hpp"
#include "io/lammps_atoms.hpp"
#include "io/particle_rows.hpp"

namespace warpstep::io::lammps {

/// All that stands above the first section of a data file.
struct DataHeader {
  /// By keyword, such as "atoms" or "bond types".
  std::map<std::string, Announcement, std::less<>> counts;
  std::optional<Cell> cell;
  Vec3d corner{};
  bool has_height = false;  ///< A two-dimensional file may leave out zlo and zhi.

  // Only our own files have the rest.
  bool is_ours = false;
  std::optional<std::int64_t> step;
  std::array<bool, 3> periodic = {true, true, true};
  int dimensions = 3;
  /// For "atom", "bond" and so on.
  std::map<std::string, std::vector<std::string>, std::less<>> names;

  /// Zero rows for a keyword that is not there.
  [[nodiscard]] Announcement count(std::string_view keyword) const;
  /// Numbered from 1, or named by our comments.
  [[nodiscard]] Types types(std::string_view kind) const;
};

/// Words in lower case, with one space between them.
[[nodiscard]] std::string keyword_of(const Cells& words, std::size_t first = 0);

/// Leaves `source` before the first section. Throws InputError.
[[nodiscard]] DataHeader read_data_header(LineReader& source);

}  // namespace warpstep::io::lammps
