#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/line_reader.hpp"
#include "io/table_columns.hpp"

namespace warpstep::io {

/// How the rows of a table are to be read.
struct Layout {
  std::vector<Column> columns;
  char separator = ' ';
  /// The columns were taken from their number alone, so the rows must bear them out.
  bool inferred = false;
  /// From the three lines with which AMUSE's ph4 begins a snapshot.
  std::optional<std::int64_t> rows;
  std::optional<double> time;
};

/// The cure for a table whose columns are in doubt.
inline constexpr std::string_view name_the_columns =
    R"(Add a header, or name them in order, like columns = ["mass", "x", "y", "z", "vx", "vy", "vz"], with "-" for one to skip.)";

/// Reads all that stands above the first row. `names`, unless empty, are the columns. Throws
/// InputError.
[[nodiscard]] Layout read_layout(LineReader& source, std::span<const std::string> names);

}  // namespace warpstep::io
