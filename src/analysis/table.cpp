#include "analysis/table.hpp"

#include <fmt/format.h>

#include "warpstep/error.hpp"

namespace warpstep::analysis {

void append_row(Table& table, const std::vector<double>& cells) {
  for (std::size_t column = 0; column < table.size(); ++column) {
    table[column].values.push_back(cells[column]);
  }
}

std::vector<std::size_t> types_to_show(const std::vector<double>& members) {
  std::vector<std::size_t> types;
  for (std::size_t type = 0; type < members.size(); ++type) {
    if (members[type] > 0) types.push_back(type);
  }
  if (types.size() == 1) types.clear();
  return types;
}

void check_bins(std::size_t bins, std::size_t types) {
  // Every thread may have its own, at 8 bytes each.
  constexpr std::size_t most = 1 << 24;
  if (bins <= most && bins * types * types <= most) return;
  throw InputError(fmt::format(
      "{} bins for each pair of {} types are past the limit of {} in all. Use fewer bins or types.",
      bins, types, most));
}

}  // namespace warpstep::analysis
