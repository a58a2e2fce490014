#include "run/log.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace warpstep::run {

void Log::write(std::string_view stage, std::span<const Quantity> quantities) {
  if (!std::exchange(has_header_, true)) {
    std::vector<std::string> header = {"stage"};
    for (const Quantity& quantity : quantities) header.push_back(csv_text(quantity.name));
    file_.write(csv_row(header));
  }
  const auto cell = [](auto value) { return std::isnan(value) ? "" : fmt::to_string(value); };
  std::vector<std::string> row = {csv_text(stage)};
  for (const Quantity& quantity : quantities) row.push_back(std::visit(cell, quantity.value));
  file_.write(csv_row(row));
}

}  // namespace warpstep::run
