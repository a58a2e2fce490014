// The grammar is that of the extended XYZ specification, https://github.com/libAtoms/extxyz.
#include "io/xyz_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "io/rumd_header.hpp"
#include "io/text.hpp"
#include "io/type_names.hpp"

namespace warpstep::io::xyz {
namespace {

constexpr std::string_view list_separators = " \t,[]";
/// Plain XYZ has no box, but some programs begin the comment with one.
constexpr std::string_view cell_label = "cell:";

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
}

/// Where the quote or bracket that begins `text` is closed, if it is.
std::optional<std::size_t> find_closing(std::string_view text) {
  constexpr std::string_view openers = "\"'{[";
  constexpr std::string_view closers = "\"'}]";
  const std::size_t kind = text.empty() ? openers.npos : openers.find(text.front());
  if (kind == openers.npos) return std::nullopt;
  for (std::size_t at = 1, depth = 1; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == closers[kind]) {
      if (--depth == 0) return at;
    } else if (text[at] == openers[kind]) {
      ++depth;
    }
  }
  return std::nullopt;
}

std::string_view take_word(std::string_view& text, std::string_view ends) {
  const std::string_view word = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(word.size());
  return word;
}

std::string_view take_enclosed(std::string_view& text, std::size_t closing) {
  const std::string_view inside = text.substr(1, closing - 1);
  text.remove_prefix(closing + 1);
  return inside;
}

/// The key=value pairs of a comment line. Words without a value are free text.
class Pairs {
 public:
  Pairs(std::string_view text, const LineReader& source) : source_(source) {
    // Free text may leave a few quotes open. To follow each of very many takes quadratic time.
    int unclosed = 0;
    const auto take = [&](std::string_view openers, std::string_view ends) {
      if (unclosed < 8 && !text.empty() && openers.find(text.front()) != openers.npos) {
        if (const auto closing = find_closing(text)) return take_enclosed(text, *closing);
        ++unclosed;
      }
      return take_word(text, ends);
    };
    for (skip_blanks(text); !text.empty(); skip_blanks(text)) {
      const std::string_view key = take("\"", " \t=");
      skip_blanks(text);
      if (!text.starts_with('=')) continue;
      text.remove_prefix(1);
      skip_blanks(text);
      pairs_.push_back({key, take("\"'{[", blanks)});
    }
  }

  /// The key as spelled here or, failing that, in any letter case.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const {
    if (const auto value = find_exactly(key)) return value;
    for (const Pair& pair : pairs_) {
      if (lower_case(pair.key) == lower_case(key)) return find_exactly(pair.key);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string_view> find_exactly(std::string_view key) const {
    std::optional<std::string_view> value;
    for (const Pair& pair : pairs_) {
      if (pair.key != key) continue;
      if (value && *value != pair.value) {
        source_.fail(fmt::format("{} is given twice, with different values. Keep one.", key));
      }
      value = pair.value;
    }
    return value;
  }

  struct Pair {
    std::string_view key, value;
  };
  [[nodiscard]] const std::vector<Pair>& all() const { return pairs_; }

 private:
  const LineReader& source_;
  std::vector<Pair> pairs_;
};

/// From nine numbers, or the three lengths of a rectangular box.
std::optional<Cell> parse_cell(std::string_view text) {
  const auto words = split(text, list_separators);
  if (words.size() != 3 && words.size() != 9) return std::nullopt;
  Cell cell{};
  for (int k = 0; k < std::ssize(words); ++k) {
    const auto value = parse_real(words[k]);
    if (!value) return std::nullopt;
    cell[words.size() == 3 ? k : k / 3][k % 3] = *value;
  }
  return cell;
}

std::optional<Cell> find_cell(const Pairs& pairs, std::string_view comment,
                              const LineReader& source) {
  std::optional<Cell> cell;
  skip_blanks(comment);
  if (const auto lattice = pairs.find("Lattice")) {
    cell = parse_cell(*lattice);
    // A comment such as lattice=fcc is no attempt at a box.
    if (!cell && (pairs.find_exactly("Lattice") || split(*lattice, list_separators).size() > 1)) {
      source.fail(fmt::format(
          R"(Lattice is {}. Give nine finite numbers in quotes, as in Lattice="8 0 0 0 8 0 0 0 8".)",
          excerpt(*lattice)));
    }
  } else if (lower_case(comment).starts_with(cell_label)) {
    cell = parse_cell(comment.substr(cell_label.size()));
  }
  if (cell && !has_base(*cell)) {
    source.fail("the box has zero volume: the first two edges of Lattice are zero or parallel.");
  }
  return cell;
}

std::array<bool, 3> parse_periodic(std::string_view text, const LineReader& source) {
  const std::string lower = lower_case(text);
  const auto words = split(lower, list_separators);
  bool valid = words.size() == 3;
  std::array<bool, 3> periodic{};
  for (std::size_t axis = 0; valid && axis < 3; ++axis) {
    const std::string_view word = words[axis];
    periodic[axis] = word == "t" || word == "true" || word == "1";
    valid = periodic[axis] || word == "f" || word == "false" || word == "0";
  }
  if (!valid) {
    source.fail(
        fmt::format(R"(pbc is {}. Give three flags in quotes, as in pbc="T T F".)", excerpt(text)));
  }
  return periodic;
}

/// A column under one of its names, which are separated by blanks.
struct Property {
  std::string_view names;
  Role role;
  std::size_t width = 1;
};

/// A file that gives one of these in another shape, or twice, is refused.
constexpr std::array<Property, 5> core_properties = {{
    {"pos positions", Role::x, 3},
    {"vel velo velocity velocities", Role::vx, 3},
    {"mass masses", Role::mass},
    {"id", Role::id},
    {"image images", Role::ix, 3},
}};

/// Programs use these names for other things too, so they count only in this shape.
constexpr std::array<Property, 5> other_properties = {{
    {"forces force", Role::fx, 3},
    {"diameter diameters", Role::diameter},
    {"radius radii", Role::radius},
    {"molecule mol mol-id", Role::molecule},
    {"body", Role::body},
}};

const Property* find_property(std::span<const Property> properties, std::string_view name) {
  const auto found = std::ranges::find_if(properties, [&](const Property& property) {
    return std::ranges::count(split(property.names, " "), name) > 0;
  });
  return found == properties.end() ? nullptr : &*found;
}

/// What a run computes for itself loses nothing by being left out.
bool is_result(std::string_view name) {
  return name.ends_with("force") || name.ends_with("forces") || name.ends_with("energy") ||
         name.ends_with("energies") || name.ends_with("stresses");
}

[[noreturn]] void refuse_properties(std::string_view problem, const LineReader& source) {
  source.fail(fmt::format("Properties {}. An example is Properties=species:S:1:pos:R:3.", problem));
}

/// Gives the next `width` columns their meaning. False if they have none.
bool place_property(const std::string& name, bool numeric, std::size_t width, Header& header,
                    const LineReader& source) {
  const std::size_t column = header.width;
  const auto claim = [&](Places::Place& place, std::size_t needed) {
    if (width != needed) {
      refuse_properties(
          fmt::format("gives {} {} columns, and it must have {}", name, width, needed), source);
    }
    if (place) refuse_properties(fmt::format("gives {} twice, perhaps by two names", name), source);
    place = column;
    return true;
  };
  if (name == "species" || name == "element") return claim(header.species, 1);
  if (name == "type") return claim(header.type, 1);
  if (name == "z") return claim(header.atomic_number, 1);
  if (name == "momenta") return claim(header.momentum, 3);

  const Property* property = find_property(core_properties, name);
  if (property == nullptr) {
    property = find_property(other_properties, name);
    if (property == nullptr || !numeric || width != property->width) return false;
    if (header.places[property->role]) return false;
  }
  claim(header.places[property->role], property->width);
  if (width == 3) header.places.set_vector(property->role, column);
  return true;
}

/// Places the columns, and returns the names of those that mean nothing here.
std::vector<std::string> parse_properties(std::string_view text, Header& header,
                                          const LineReader& source) {
  const auto fields = split(text, ": \t");
  if (fields.size() % 3 != 0) refuse_properties("is not a list of name:type:count", source);
  std::vector<std::string> unused;
  for (std::size_t k = 0; k < fields.size(); k += 3) {
    const std::string name = lower_case(fields[k]);
    const std::string type = lower_case(fields[k + 1]);
    const auto width = static_cast<std::size_t>(parse_integer(fields[k + 2]).value_or(0));
    const bool numeric = type == "r" || type == "i";
    if ((!numeric && type != "s" && type != "l") || width == 0 || width > max_line_length) {
      refuse_properties(
          fmt::format("needs a type (S, R, I or L) and a count after {}", excerpt(fields[k])),
          source);
    }
    if (!place_property(name, numeric, width, header, source)) {
      (is_result(name) ? header.frame.passed_over : unused).emplace_back(fields[k]);
    }
    header.width += width;
  }
  if (!header.places[Role::x]) refuse_properties("has no pos", source);
  return unused;
}

void read_columns(const Pairs& pairs, const LineReader& source, Header& header) {
  const auto properties = pairs.find("Properties");
  if (!properties) return header.take_plain_columns();
  auto unused = parse_properties(*properties, header, source);
  if (header.species && header.type && header.declared_types.empty()) {
    unused.emplace_back("type (the species name the types)");
  }
  if (!unused.empty()) {
    header.frame.warnings.push_back(
        source.located(fmt::format("these columns are not used: {}.", joined(unused))));
  }
  if (header.places[Role::vx]) header.momentum.reset();
  if (header.momentum) header.places.set_vector(Role::vx, *header.momentum);
}

/// Some programs write a list: "step = 10, time = 0.5".
std::string_view without_comma(std::string_view value) {
  return value.substr(0, value.find_last_not_of(",;") + 1);
}

/// The specification's cell begins at the origin, unless OVITO's key moves it. Our own files, and
/// those with a "cell:", have it about the origin.
std::optional<Vec3d> find_corner(const Pairs& pairs) {
  const auto words = split(pairs.find("Origin").value_or(""), list_separators);
  if (words.size() == 3 &&
      std::ranges::all_of(words, [](auto word) { return !!parse_real(word); })) {
    return Vec3d{*parse_real(words[0]), *parse_real(words[1]), *parse_real(words[2])};
  }
  if (pairs.find("warpstep_version") || !pairs.find("Lattice")) return std::nullopt;
  return Vec3d{};
}

/// The keys that describe neither the box nor the columns.
void read_other_keys(const Pairs& pairs, Frame& frame) {
  for (const auto& [key, value] : pairs.all()) {
    const std::string name = lower_case(key);
    const auto number = parse_real(without_comma(value));
    if (name == "time" && number) {
      frame.time = number;
    } else if (name == "warpstep_strain") {
      frame.strain = number;
    } else if (name == "warpstep_stage") {
      frame.stage = unescape_name(value);
    } else if (is_reserved(name)) {
      continue;
    } else if (number && !key.empty()) {
      frame.log.push_back({.name = unescape_name(key), .value = *number});
    } else {
      frame.passed_over.emplace_back(key);
    }
  }
}

void read_own_keys(const Pairs& pairs, const LineReader& source, Header& header) {
  const auto found = pairs.find("warpstep_version");
  if (found && parse_integer(*found) != version) {
    source.fail(fmt::format("warpstep_version is {}, and this Warpstep reads {}. Use a newer one.",
                            excerpt(*found), version));
  }
  for (const auto name : split(pairs.find("warpstep_types").value_or(""), blanks)) {
    header.declared_types.emplace_back(name);
  }
  if (pairs.find("warpstep_dimensions") == "2") header.dimensions = 2;
}

}  // namespace

bool is_header(std::string_view line) {
  skip_blanks(line);
  const std::string lower = lower_case(line);
  return lower.starts_with(cell_label) || lower.find("lattice=") != lower.npos ||
         lower.find("properties=") != lower.npos || is_rumd_header(line);
}

bool is_reserved(std::string_view key) {
  const std::string name = lower_case(key);
  return name == "lattice" || name == "properties" || name == "pbc" || name == "origin" ||
         name == "step" || name.starts_with("warpstep_");
}

void Header::take_plain_columns() {
  species = 0;
  places.set_vector(Role::x, 1);
  width = 4;
  may_be_wider = true;
}

Header parse_header(std::string_view comment, const LineReader& source) {
  if (is_rumd_header(comment)) return parse_rumd_header(comment, source);
  const Pairs pairs(comment, source);
  Header header;
  read_own_keys(pairs, source, header);
  read_columns(pairs, source, header);
  read_other_keys(pairs, header.frame);

  header.cell = find_cell(pairs, comment, source);
  header.corner = find_corner(pairs);
  if (const auto flags = pairs.find("pbc"); flags && header.cell) {
    header.periodic = parse_periodic(*flags, source);
  } else if (flags && flags->find_first_of("Tt1") != std::string_view::npos) {
    header.frame.warnings.push_back(
        source.located("pbc is not used, because there is no Lattice."));
  }

  if (const auto text = pairs.find("step")) {
    const auto step = parse_integer(without_comma(*text));
    if (step >= 0) {
      header.frame.configuration.step = *step;
      header.frame.has_step = true;
    } else {
      header.frame.warnings.push_back(source.located(
          fmt::format("step is {}, which is no count, so steps count from 0.", excerpt(*text))));
    }
  }
  return header;
}

}  // namespace warpstep::io::xyz
