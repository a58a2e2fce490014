#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "run/csv.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// A table such as log.csv: `stage`, and a column for each quantity. The first row's names make the
/// header. A table that is there already goes on, and gains the columns that it lacks.
class Log {
 public:
  explicit Log(const std::filesystem::path& path)
      : file_(std::in_place, path, io::Existing::keep) {}

  /// A NaN stands for a quantity that has no value in this row, and leaves its cell empty.
  void write(std::string_view stage, std::span<const Quantity> quantities);

 private:
  void lay_out(std::span<const Quantity> quantities);

  std::optional<TextFile> file_;
  std::size_t width_ = 0;
  std::vector<std::size_t> columns_;  ///< Of each quantity.
};

/// Readies a table, which may have rows, for more under this `header`. Columns that only it has
/// come last. Returns how many there are in all.
std::size_t go_on_under(std::optional<TextFile>& table, std::vector<std::string> header);
/// A table's first row as it is written, with the line's end; empty if there is none.
[[nodiscard]] std::string read_header(const std::filesystem::path& table);
/// Whether `rewrite_columns` would give a table whose first `size` bytes end in `tail`.
[[nodiscard]] bool would_end_in(const std::filesystem::path& table, const std::string& header,
                                std::size_t size, std::string_view tail);
/// Gives a table another header, in one stroke. Columns go by their names, and new ones are empty.
void rewrite_columns(const std::filesystem::path& table, const std::string& header);

}  // namespace warpstep::run
