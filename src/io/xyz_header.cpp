// The grammar is that of the extended XYZ specification, https://github.com/libAtoms/extxyz.
#include "io/xyz_header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "io/text.hpp"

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

 private:
  struct Pair {
    std::string_view key, value;
  };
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

struct Property {
  std::string_view name;
  Columns::Place Columns::*place;
  std::size_t width;
};

constexpr std::array<Property, 16> known_properties = {{
    {"species", &Columns::species, 1},
    {"element", &Columns::species, 1},
    {"type", &Columns::type, 1},
    {"z", &Columns::atomic_number, 1},
    {"pos", &Columns::position, 3},
    {"positions", &Columns::position, 3},
    {"vel", &Columns::velocity, 3},
    {"velo", &Columns::velocity, 3},
    {"velocity", &Columns::velocity, 3},
    {"velocities", &Columns::velocity, 3},
    {"momenta", &Columns::momentum, 3},
    {"mass", &Columns::mass, 1},
    {"masses", &Columns::mass, 1},
    {"id", &Columns::id, 1},
    {"image", &Columns::image, 3},
    {"images", &Columns::image, 3},
}};

/// What a run computes for itself loses nothing by being left out.
bool is_result(std::string_view name) {
  return name.ends_with("force") || name.ends_with("forces") || name.ends_with("energy") ||
         name.ends_with("energies") || name.ends_with("stresses");
}

/// Fills `columns`, and returns the names of those that it has no place for.
std::vector<std::string_view> parse_properties(std::string_view text, Columns& columns,
                                               const LineReader& source) {
  const auto fail = [&](std::string_view problem) {
    source.fail(
        fmt::format("Properties {}. An example is Properties=species:S:1:pos:R:3.", problem));
  };
  const auto fields = split(text, ": \t");
  if (fields.size() % 3 != 0) fail("is not a list of name:type:count");
  std::vector<std::string_view> unused;
  std::size_t count = 0;
  for (std::size_t k = 0; k < fields.size(); k += 3) {
    const std::string name = lower_case(fields[k]);
    const std::string type = lower_case(fields[k + 1]);
    const auto width = static_cast<std::size_t>(parse_integer(fields[k + 2]).value_or(0));
    if ((type != "s" && type != "r" && type != "i" && type != "l") || width == 0 ||
        width > max_line_length) {
      fail(fmt::format("needs a type (S, R, I or L) and a count after {}", excerpt(fields[k])));
    }
    const auto* known = std::ranges::find(known_properties, name, &Property::name);
    if (known != known_properties.end()) {
      if (width != known->width) {
        fail(fmt::format("gives {} {} columns, and it must have {}", name, width, known->width));
      }
      if (columns.*known->place) fail(fmt::format("gives {} twice, perhaps by two names", name));
      columns.*known->place = count;
    } else if (!is_result(name)) {
      unused.push_back(fields[k]);
    }
    count += width;
  }
  if (!columns.position) fail("has no pos");
  columns.count = count;
  return unused;
}

void read_columns(const Pairs& pairs, const LineReader& source, Header& header) {
  Columns& columns = header.columns;
  const auto properties = pairs.find("Properties");
  if (!properties) {
    columns.species = 0;
    columns.position = 1;
    return;
  }
  auto unused = parse_properties(*properties, columns, source);
  if (columns.species && columns.type && header.declared_types.empty()) {
    unused.emplace_back("type (the species name the types)");
  }
  if (!unused.empty()) {
    header.warnings.push_back(
        source.located(fmt::format("these columns are not used: {}.", fmt::join(unused, ", "))));
  }
  if (columns.velocity) columns.momentum.reset();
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
         lower.find("properties=") != lower.npos;
}

Header parse_header(std::string_view comment, const LineReader& source) {
  const Pairs pairs(comment, source);
  if (pairs.find_exactly("ioformat")) {
    source.fail("this is RUMD's own XYZ format, which is not read. Convert it to extended XYZ.");
  }
  Header header;
  read_own_keys(pairs, source, header);
  read_columns(pairs, source, header);

  header.cell = find_cell(pairs, comment, source);
  if (const auto flags = pairs.find("pbc"); flags && header.cell) {
    header.periodic = parse_periodic(*flags, source);
  } else if (flags && flags->find_first_of("Tt1") != std::string_view::npos) {
    header.warnings.push_back(source.located("pbc is not used, because there is no Lattice."));
  }

  if (const auto text = pairs.find("step")) {
    const auto step = parse_integer(text->substr(0, text->find_last_not_of(",;") + 1));
    if (step >= 0) {
      header.step = *step;
    } else {
      header.warnings.push_back(source.located(
          fmt::format("step is {}, which is no count, so steps count from 0.", excerpt(*text))));
    }
  }
  return header;
}

std::string escape_name(std::string_view name) {
  std::string word;
  for (const unsigned char letter : name) {
    const bool plain = letter < 0x80 && (std::isalnum(letter) != 0 ||
                                         std::string_view("_+-.*").find(letter) != name.npos);
    word += plain ? std::string(1, letter) : fmt::format("%{:02X}", letter);
  }
  return word;
}

std::string unescape_name(std::string_view word) {
  std::string name;
  while (!word.empty()) {
    unsigned char letter = word.front();
    const char* digits = word.data() + 1;
    const bool escaped = letter == '%' && word.size() >= 3 &&
                         std::from_chars(digits, digits + 2, letter, 16).ptr == digits + 2;
    name += escaped ? static_cast<char>(letter) : word.front();
    word.remove_prefix(escaped ? 3 : 1);
  }
  return name;
}

}  // namespace warpstep::io::xyz
