#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/cell.hpp"
#include "io/line_reader.hpp"

namespace warpstep::io::xyz {

/// The value of `warpstep_version`, which covers the keys that we add to the format.
inline constexpr int version = 1;

/// Where each quantity begins among the words of a row.
struct Columns {
  using Place = std::optional<std::size_t>;
  Place species, type, atomic_number, position, velocity, momentum, mass, id, image;
  /// Nothing in plain XYZ, whose rows may go on after the position.
  std::optional<std::size_t> count;
};

/// What the comment line of a frame says.
struct Header {
  Columns columns;
  std::optional<Cell> cell;
  std::array<bool, 3> periodic = {true, true, true};
  int dimensions = 3;
  std::int64_t step = 0;
  /// The escaped names of `warpstep_types`, which keeps the order of types and the unused ones.
  std::vector<std::string> declared_types;
  std::vector<std::string> warnings;
};

/// Whether a line gives a box or columns, and so cannot be the row of a particle.
[[nodiscard]] bool is_header(std::string_view line);

/// `comment` is the line that `source` gave last. Free text is allowed, and says nothing.
[[nodiscard]] Header parse_header(std::string_view comment, const LineReader& source);

/// A type's name as one word: blanks, quotes and the like become %XX, as in a URL.
[[nodiscard]] std::string escape_name(std::string_view name);
[[nodiscard]] std::string unescape_name(std::string_view word);

}  // namespace warpstep::io::xyz
