#include "run/csv.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace warpstep::run {

std::string csv_text(std::string_view text) {
  std::string cell = text.find_first_of("=+-@") == 0 ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  // Some readers take # for a comment, and some spreadsheets split at ; too.
  return cell.find_first_of(",;#\"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string csv_row(const std::vector<std::string>& cells) {
  return fmt::format("{}\n", fmt::join(cells, ","));
}

}  // namespace warpstep::run
