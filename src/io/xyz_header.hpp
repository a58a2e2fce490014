#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/cell.hpp"
#include "io/frame.hpp"
#include "io/line_reader.hpp"
#include "io/particle_rows.hpp"

namespace warpstep::io::xyz {

/// The value of `warpstep_version`, which covers the keys that we add to the format.
inline constexpr int version = 1;

/// What the comment line of a frame says.
struct Header {
  Frame frame;  ///< All but the particles and the box.

  Places places;
  Places::Place species, type, atomic_number;
  Places::Place momentum;  ///< If it is given, `places` has it for the velocity.
  std::size_t width = 0;
  bool may_be_wider = false;

  std::optional<Cell> cell;
  std::optional<Vec3d> corner;  ///< Nothing if the cell lies about the origin.
  std::array<bool, 3> periodic = {true, true, true};
  int dimensions = 3;

  /// Escaped names, which keep the order of types and the unused ones.
  std::vector<std::string> declared_types;
  bool only_declared_types = false;
  std::vector<double> type_masses;

  /// Type, x, y and z, and whatever may follow.
  void take_plain_columns();
};

/// Whether a key has a meaning of its own, and so cannot name a log value.
[[nodiscard]] bool is_reserved(std::string_view key);

/// Whether a line gives a box or columns, and so cannot be the row of a particle.
[[nodiscard]] bool is_header(std::string_view line);

/// `comment` is the line that `source` gave last. Free text is allowed, and says nothing.
[[nodiscard]] Header parse_header(std::string_view comment, const LineReader& source);

}  // namespace warpstep::io::xyz
