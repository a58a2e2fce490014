#include "io/lammps_atoms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "io/lammps.hpp"
#include "io/text.hpp"

namespace warpstep::io::lammps {
namespace {

/// A row is the id, the `fields`, x, y and z, and perhaps three images. The fields are the
/// molecule, type, charge (q), diameter and density (rho), each by its first letter.
struct Style {
  std::string_view name;
  std::string_view fields;

  [[nodiscard]] std::size_t place(char field) const { return fields.find(field); }
  [[nodiscard]] bool has(char field) const { return place(field) != fields.npos; }
  [[nodiscard]] bool fits(std::size_t width) const {
    return width == fields.size() + 4 || width == fields.size() + 7;
  }
};

/// Bond and angle have the columns of molecular, so a guess need not tell them from it.
constexpr std::array<Style, 7> styles = {{{"atomic", "t"},
                                          {"charge", "tq"},
                                          {"molecular", "mt"},
                                          {"full", "mtq"},
                                          {"sphere", "tdr"},
                                          {"bond", "mt"},
                                          {"angle", "mt"}}};
constexpr std::size_t distinct_styles = 5;

constexpr std::string_view other_styles =
    "amoeba apip body bpm dielectric dipole dpd edpd electron ellipsoid hybrid line mdpd meso "
    "mesont "
    "oxdna peri rheo smd sph spin tdpd template tri wavepacket";
constexpr std::string_view readable =
    "atomic, charge, bond, angle, molecular, full and sphere can be read";
constexpr std::string_view name_the_style =
    R"(Name the style: write "Atoms # STYLE" in the file, or give atom_style in [system], or --atom-style.)";

bool is_whole(double value, double least, double most) {
  return value >= least && value <= most && value == static_cast<std::int32_t>(value);
}

/// Null if there is no name, or the comment is free text.
const Style* named_style(const StyleClues& clues, const LineReader& source) {
  const std::string text = lower_case(clues.given.empty() ? clues.comment : clues.given);
  const auto words = split(text, " \t/");  // As in full/kk.
  if (words.empty()) return nullptr;
  if (const auto* style = std::ranges::find(styles, words[0], &Style::name);
      style != styles.end()) {
    return style;
  }
  if (clues.given.empty() && std::ranges::count(split(other_styles, " "), words[0]) == 0) {
    return nullptr;
  }
  source.fail(fmt::format("the atom style is {}, and only {}.", excerpt(words[0]), readable));
}

std::vector<const Style*> possible_styles(const StyleClues& clues, const Style* named,
                                          std::size_t width, const LineReader& source) {
  if (named != nullptr) {
    if (named->fits(width)) return {named};
    source.fail(fmt::format(
        "an atom of style {} has {} columns, or {} with images, and this has {}. {}", named->name,
        named->fields.size() + 4, named->fields.size() + 7, width, name_the_style));
  }
  std::vector<const Style*> found;
  for (std::size_t k = 0; k < distinct_styles && !clues.has_shapes; ++k) {
    if (styles[k].fits(width) && (styles[k].has('m') || !clues.has_links)) {
      found.push_back(&styles[k]);
    }
  }
  if (!found.empty()) return found;
  source.fail(
      fmt::format("no atom style fits this row of {} columns and the file's header: only {}.",
                  width, readable));
}

/// The columns between the id and the position, kept until the style is known.
class Fields {
 public:
  Fields(const Types& types, std::size_t count) : types_(types), count_(count) {}

  void add(const Row& row) {
    for (std::size_t k = 0; k < count_; ++k) {
      const std::string_view word = row.word(k + 1);
      if (const double number = real_or_nan(word); !std::isnan(number)) {
        values_.push_back(number);
        has_point_[k] = has_point_[k] || (word.size() > 1 && word.find('.') != word.npos);
      } else if (const auto type = types_.find_label(word)) {
        values_.push_back(*type + 1);
        has_label_[k] = true;
      } else {
        row.fail(k + 1, "a number, or a type label that is declared above");
      }
    }
  }

  [[nodiscard]] std::size_t rows() const { return values_.size() / count_; }
  [[nodiscard]] const double* of(std::size_t row) const { return &values_[row * count_]; }

  struct Fault {
    std::size_t row = 0;
    std::string problem;
  };
  /// The first reason why these cannot be the fields of `style`.
  [[nodiscard]] std::optional<Fault> find_fault(const Style& style) const {
    for (std::size_t row = 0, end = rows(); row < end; ++row) {
      for (std::size_t k = 0; k < count_; ++k) {
        const char* expected = expectation(style.fields[k], of(row)[k], has_label_[k]);
        if (expected == nullptr) continue;
        return Fault{row, fmt::format("as style {}, column {} is {} and should be {}", style.name,
                                      k + 2, of(row)[k], expected)};
      }
    }
    return std::nullopt;
  }

  /// LAMMPS itself takes 1.0 for neither a type nor a molecule.
  [[nodiscard]] bool is_spelled_like(const Style& style) const {
    // The type is the first field, unless the molecule is.
    return !has_point_[0] && !(style.has('m') && has_point_[1]);
  }

 private:
  /// Null if the value is sound.
  [[nodiscard]] const char* expectation(char field, double value, bool label) const {
    constexpr double most = std::numeric_limits<std::int32_t>::max();
    if (field == 't')
      return is_whole(value, 1, types_.names.size()) ? nullptr : "a type that is declared";
    if (label) return "no label";
    if (field == 'm') return is_whole(value, -most, most) ? nullptr : "a molecule's number";
    if (field == 'd') return value >= 0 ? nullptr : "a diameter of 0 or more";
    return field != 'r' || value > 0 ? nullptr : "a positive density";
  }

  const Types& types_;
  std::size_t count_;
  std::vector<double> values_;
  std::array<bool, 3> has_point_{}, has_label_{};
};

const Style& choose_style(const std::vector<const Style*>& possible, const Fields& fields,
                          const StyleClues& clues, const ParticleReader& particles,
                          const LineReader& source) {
  std::vector<const Style*> left;
  std::vector<std::string> problems;
  std::size_t row = 0;
  for (const Style* style : possible) {
    if (const auto fault = fields.find_fault(*style)) {
      row = std::max(row, fault->row);
      problems.push_back(
          fmt::format("on line {}, {}", particles.line_of(fault->row), fault->problem));
    } else {
      left.push_back(style);
    }
  }
  const auto refuse = [&](std::string_view problem) {
    return InputError(fmt::format("{}:{}: {}", source.name(), particles.line_of(row), problem));
  };
  if (left.empty()) throw refuse(fmt::format("an atom is wrong: {}.", joined(problems, "; ")));
  if (left.size() == 1) return *left[0];

  // At most two styles have as many columns. Spheres carry their own masses.
  const auto is_likely = [&](const Style* style) {
    return fields.is_spelled_like(*style) && !(style->has('d') && clues.has_masses);
  };
  if (is_likely(left[0]) != is_likely(left[1])) return *left[is_likely(left[0]) ? 0 : 1];
  throw refuse(fmt::format("the atoms could be of style {} or of style {}. {}", left[0]->name,
                           left[1]->name, name_the_style));
}

/// Returns whether any atom is charged.
bool apply_style(const Style& style, const Fields& fields, Configuration& atoms) {
  const auto [m, t, q, d, r] = std::array{style.place('m'), style.place('t'), style.place('q'),
                                          style.place('d'), style.place('r')};
  constexpr std::size_t none = std::string_view::npos;
  bool charged = false;
  for (std::size_t row = 0, end = fields.rows(); row < end; ++row) {
    const double* values = fields.of(row);
    atoms.types.push_back(static_cast<std::uint32_t>(values[t]) - 1);
    if (m != none) atoms.molecules.push_back(static_cast<std::int32_t>(values[m]));
    if (q != none) charged = charged || values[q] != 0;
    if (d == none) continue;
    atoms.diameters.push_back(values[d]);
    atoms.masses.push_back(values[r] * sphere_volume(values[d]));
  }
  if (std::ranges::count(atoms.diameters, 0) == std::ssize(atoms.diameters))
    atoms.diameters.clear();
  return charged;
}

}  // namespace

std::optional<std::uint32_t> Types::find_label(std::string_view word) const {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - names.begin());
}

std::uint32_t Types::read(const Row& row, std::size_t column) const {
  if (const double number = row.real_or_nan(column); is_whole(number, 1, names.size())) {
    return static_cast<std::uint32_t>(number) - 1;
  }
  if (const auto type = find_label(row.word(column))) return *type;
  row.fail(column, fmt::format("one of the {} types that the header declares", names.size()));
}

void assign_row(std::string_view line, Row& row) { row.assign(line.substr(0, line.find('#'))); }

bool read_atoms(LineReader& source, Announcement rows, const Types& types, const StyleClues& clues,
                Frame& frame) {
  const Style* named = named_style(clues, source);
  if (rows.count == 0) return false;
  Row row(source);
  const auto advance = [&](std::int64_t done) {
    do assign_row(next_row(source, rows, done), row);
    while (row.size() == 0);
  };
  advance(0);
  const std::size_t width = row.size();
  const auto possible = possible_styles(clues, named, width, source);
  const std::size_t count = possible[0]->fields.size();

  Places places;
  places[Role::id] = 0;
  places.set_vector(Role::x, count + 1);
  if (width > count + 4) places.set_vector(Role::ix, count + 4);
  ParticleReader particles(source, places, ZeroMass::refused, frame, rows.count);
  Fields fields(types, count);
  for (std::int64_t done = 0; done < rows.count; ++done) {
    if (done > 0) advance(done);
    if (row.size() != width) {
      source.fail(fmt::format(
          "atom {} of the {} that line {} announces has {} columns, and the first has {}. Complete "
          "the row, or correct the count.",
          done + 1, rows.count, rows.line, row.size(), width));
    }
    particles.add(row);
    fields.add(row);
  }

  const Style& style = choose_style(possible, fields, clues, particles, source);
  const bool charged = apply_style(style, fields, frame.configuration);
  particles.order_by_id();
  return charged;
}

}  // namespace warpstep::io::lammps
