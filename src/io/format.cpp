#include "io/format.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/gsd_container.hpp"
#include "io/swarm.hpp"
#include "io/text.hpp"
#include "warpstep/error.hpp"

namespace warpstep::io {
namespace {

using Words = std::vector<std::string_view>;
using Lines = std::vector<Words>;

/// The first few that are not blank.
Lines first_lines(std::string_view bytes) {
  Lines lines;
  for (const std::string_view line : split(bytes, "\r\n")) {
    if (Words words = split(line, blanks); !words.empty()) lines.push_back(std::move(words));
    if (lines.size() == 4) break;
  }
  return lines;
}

bool is_extended_key(std::string_view word) {
  const std::string lower = lower_case(word);
  return lower.starts_with("properties=") || lower.starts_with("lattice=");
}

/// A dump's "ITEM: TIMESTEP", or a data file's "500 atoms".
bool is_from_lammps(const Words& words) {
  return words[0] == "ITEM:" ||
         (words.size() > 1 && words[1] == "atoms" && parse_integer(words[0]));
}

}  // namespace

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

  const Lines lines = first_lines(bytes);
  if (lines.empty()) return Format::table;
  if (lines[0][0] == swarm_tag) return Format::swarm_text;
  // XYZ begins with one number on a line of its own, and a snapshot of ph4's with three.
  const auto is_number = [&](std::size_t k) {
    return k < lines.size() && lines[k].size() == 1 && parse_real(lines[k][0]);
  };
  if (is_number(0) && !(is_number(1) && is_number(2))) {
    const bool extended = lines.size() > 1 && std::ranges::any_of(lines[1], is_extended_key);
    return extended ? Format::extended_xyz : Format::xyz;
  }
  if (std::ranges::any_of(lines, is_from_lammps)) {
    throw refuse("LAMMPS files cannot be read in this version. Give GSD or extended XYZ.");
  }
  return Format::table;
}

}  // namespace warpstep::io
