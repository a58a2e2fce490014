#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace warpstep::analysis {

struct Column {
  /// May hold the names of types, which are the user's text.
  std::string name;
  std::vector<double> values{};  ///< NaN where there was nothing to average.
};

/// Columns of one length.
using Table = std::vector<Column>;

void append_row(Table& table, const std::vector<double>& cells);

/// The types that get columns of their own: those with members, unless there is only one.
std::vector<std::size_t> types_to_show(const std::vector<double>& members);

/// Throws InputError if so many bins for each pair of types would take too much memory.
void check_bins(std::size_t bins, std::size_t types);

}  // namespace warpstep::analysis
