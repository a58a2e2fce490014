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

/// Both read all that stands above the first row. `names`, unless empty, are the columns. They
/// throw InputError.
[[nodiscard]] Layout read_body_layout(LineReader& source, std::span<const std::string> names);
[[nodiscard]] Layout read_particle_layout(LineReader& source, std::span<const std::string> names);

/// Whether a table that has just been opened is one of gravitating bodies, and not of particles
/// with types. One that could be either is.
[[nodiscard]] bool is_body_table(const LineReader& source, std::span<const std::string> names);

}  // namespace warpstep::io
