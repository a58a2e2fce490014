#include "io/format.hpp"

#include <fmt/format.h>

#include "io/gsd_container.hpp"
#include "io/swarm.hpp"
#include "io/text.hpp"
#include "warpstep/error.hpp"

namespace warpstep::io {

Format detect_format(const LineReader& source) {
  const auto refuse = [&](std::string_view problem) {
    return InputError(fmt::format("{}: {}", source.name(), problem));
  };
  const std::string_view bytes = source.ahead();
  if (bytes.starts_with(gsd::magic)) {
    if (source.compressed()) throw refuse("a gzipped GSD file cannot be read. Run gunzip on it.");
    return Format::gsd;
  }
  if (begins_like_swarm_binary(bytes)) return Format::swarm_binary;
  if (bytes.find('\0') != std::string_view::npos) {
    throw refuse(
        "this is neither GSD, a Swarm-NG snapshot nor UTF-8 text. If it is a spreadsheet, or text "
        "in UTF-16, save it as UTF-8 text.");
  }

  std::vector<std::vector<std::string_view>> lines;
  for (const std::string_view line : split(bytes, "\r\n")) {
    if (auto words = split(line, blanks); !words.empty()) lines.push_back(std::move(words));
    if (lines.size() == 3) break;
  }
  if (lines.empty()) return Format::table;
  if (lines[0][0] == swarm_tag) return Format::swarm_text;
  // XYZ begins with one number on a line of its own, and a snapshot of ph4's with three.
  const auto is_number = [&](std::size_t k) {
    return k < lines.size() && lines[k].size() == 1 && parse_real(lines[k][0]);
  };
  return is_number(0) && !(is_number(1) && is_number(2)) ? Format::xyz : Format::table;
}

}  // namespace warpstep::io
