#include "run/csv_table.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "run/csv.hpp"

namespace warpstep::run {

std::string csv_number(double value) {
  return std::isfinite(value) ? fmt::format("{:.10g}", value) : "";
}

std::string csv_of(const analysis::Table& table) {
  std::vector<std::string> cells;
  for (const analysis::Column& column : table) cells.push_back(csv_text(column.name));
  std::string text = csv_row(cells);
  for (std::size_t row = 0; row < table.front().values.size(); ++row) {
    cells.clear();
    for (const analysis::Column& column : table) cells.push_back(csv_number(column.values[row]));
    text += csv_row(cells);
  }
  return text;
}

}  // namespace warpstep::run
