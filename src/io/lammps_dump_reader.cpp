#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/cell.hpp"
#include "io/lammps.hpp"
#include "io/particle_rows.hpp"
#include "io/text.hpp"
#include "io/type_names.hpp"

namespace warpstep::io::lammps {
namespace {

using Names = std::vector<std::string>;

/// The items above a frame's rows.
struct DumpHeader {
  Frame frame;  ///< All but the particles and the box.
  std::optional<Announcement> rows;
  std::optional<Cell> cell;
  Vec3d corner{};
  std::array<bool, 3> periodic = {true, true, true};
  Names columns;
};

/// The line after an item, which has `width` values.
void read_values(LineReader& source, Row& row, std::size_t width) {
  const auto line = source.next_filled();
  if (!line) throw CutShort(source.located("the file ends in a frame's header. It is truncated."));
  row.assign(*line);
  if (row.size() == width) return;
  source.fail(
      fmt::format("expected {} numbers for the item above, and found {}.", width, excerpt(*line)));
}

/// `words` follow BOX BOUNDS: the box's form unless it is rectangular, and then its boundaries.
void read_bounds(const Names& words, LineReader& source, DumpHeader& header) {
  const bool general = std::ranges::count(words, "abc") > 0;
  const bool tilted = std::ranges::count(words, "xy") > 0;
  std::size_t flags = 0;
  for (const std::string& word : words) {
    if (word.find_first_not_of("pfsm") != word.npos || flags == 3) continue;
    header.periodic[flags++] = word[0] == 'p';
  }

  Cell cell{};
  Vec3d tilts{};
  Row row(source);
  for (int axis = 0; axis < 3; ++axis) {
    read_values(source, row, general ? 4 : tilted ? 3 : 2);
    header.corner[axis] = row.real(general ? 3 : 0);
    if (general) {
      cell[axis] = row.vector(0);
    } else {
      cell[axis][axis] = row.real(1) - row.real(0);
      if (tilted) tilts[axis] = row.real(2);
    }
  }
  if (tilted) {
    // The bounds are those of the rectangle around the tilted box.
    const auto [xy, xz, yz] = tilts;
    header.corner = header.corner - Vec3d{std::min({0.0, xy, xz, xy + xz}), std::min(0.0, yz), 0};
    cell = {{{cell[0].x - std::abs(xy) - std::abs(xz), 0, 0},
             {xy, cell[1].y - std::abs(yz), 0},
             {xz, yz, cell[2].z}}};
  }
  if (!has_base(cell) || (!general && (cell[0].x < 0 || cell[1].y < 0 || cell[2].z < 0))) {
    source.fail("the box has no volume. Make each upper bound the larger.");
  }
  header.cell = cell;
}

/// `words` follow "ITEM:". False for one that means nothing here.
bool read_item(const Names& words, LineReader& source, DumpHeader& header) {
  const std::string item = joined(words, " ");
  Row row(source);
  if (item == "timestep") {
    read_values(source, row, 1);
    header.frame.configuration.step = row.integer(0);
    if (header.frame.configuration.step < 0) row.fail(0, "a count of steps");
    header.frame.has_step = true;
  } else if (item == "time") {
    read_values(source, row, 1);
    header.frame.time = row.real(0);
  } else if (item == "number of atoms") {
    read_values(source, row, 1);
    header.rows = read_count(row.word(0), source);
    if (!header.rows) row.fail(0, "a number of particles");
  } else if (item.starts_with("box bounds")) {
    read_bounds(words, source, header);
  } else if (item.starts_with("number of ")) {
    source.fail("this dump has no atoms. Write one with `dump atom` or `dump custom`.");
  } else {
    header.frame.passed_over.push_back("the item " + item);
    return false;
  }
  return true;
}

std::optional<DumpHeader> read_header(LineReader& source) {
  DumpHeader header;
  bool begun = false;
  bool free_text = source.number() == 0;  // A title, or the values of an item that is not known.
  while (const auto line = source.next_filled()) {
    const std::string lower = lower_case(*line);
    const Cells all = split(lower, " \t\"");
    if (all.empty() || all[0] != "item:") {
      if (free_text || is_comment(*line)) continue;
      if (source.line_is_open() && std::string_view("item:").starts_with(lower)) {
        throw CutShort(source.located("the file ends in an item. It is truncated."));
      }
      source.fail(fmt::format(
          "expected ITEM:, and found {}. Has the frame above more rows than it announces?",
          excerpt(*line)));
    }
    begun = true;
    const Names words(all.begin() + 1, all.end());
    if (words.empty() || words[0] != "atoms") {
      free_text = !read_item(words, source, header);
      continue;
    }
    if (!header.rows) source.fail("ITEM: NUMBER OF ATOMS is missing above.");
    header.columns.assign(words.begin() + 1, words.end());
    // The oldest dumps name no columns.
    if (header.columns.empty()) header.columns = {"id", "type", "xs", "ys", "zs"};
    return header;
  }
  if (!begun) return std::nullopt;
  throw CutShort(source.located("the file ends before ITEM: ATOMS. It is truncated."));
}

/// What each column of a frame means.
class Columns {
 public:
  Columns(const DumpHeader& header, const LineReader& source) : names_(header.columns) {
    for (int axis = 0; axis < 3; ++axis) {
      places[along(Role::ix, axis)] = find("i", axis, "");
      places[along(Role::vx, axis)] = find("v", axis, "");
      places[along(Role::fx, axis)] = find("f", axis, "");
    }
    for (const auto& [role, name] : {std::pair(Role::id, "id"),
                                     {Role::type, "type"},
                                     {Role::molecule, "mol"},
                                     {Role::mass, "mass"},
                                     {Role::diameter, "diameter"},
                                     {Role::radius, "radius"}}) {
      places[role] = find(name);
    }
    label = find("typelabel");
    if (!label && !places[Role::type]) label = places[Role::type] = find("element");
    flat = std::ranges::none_of(forms, [&](auto form) { return find("", 2, form).has_value(); });
    choose_positions(header, source);
    places.drop_partial_vectors();
  }

  /// Sorts the names of the columns that are not read.
  void note_the_rest(const LineReader& source, Frame& frame) const {
    Names unused;
    for (std::size_t k = 0; k < names_.size(); ++k) {
      const std::string& name = names_[k];
      if (places.uses(k) || k == label || gives_position(name)) continue;
      const bool is_result = name.starts_with("c_") || name.starts_with("f_") ||
                             name.starts_with("v_") || name.starts_with("proc");
      (is_result ? frame.passed_over : unused).push_back(name);
    }
    if (unused.empty()) return;
    frame.warnings.push_back(
        source.located(fmt::format("these columns are not used: {}.", joined(unused))));
  }

  Places places;
  Places::Place label;
  bool flat = false;  ///< No column gives z.
  bool scaled = false;
  bool counts_crossings = false;

 private:
  static constexpr std::array<std::string_view, 4> forms = {"", "u", "s", "su"};

  [[nodiscard]] Places::Place find(std::string_view name) const {
    const auto found = std::ranges::find(names_, name);
    return found == names_.end() ? Places::Place() : Places::Place(found - names_.begin());
  }
  [[nodiscard]] Places::Place find(std::string_view before, int axis,
                                   std::string_view after) const {
    return find((std::string(before) + "xyz"[axis]).append(after));
  }

  static bool gives_position(std::string_view name) {
    if (name == "ix" || name == "iy" || name == "iz") return true;
    return name.find_first_of("xyz") == 0 && std::ranges::count(forms, name.substr(1)) > 0;
  }

  /// Takes the positions in these forms, if all are there.
  bool take(const std::array<std::string_view, 3>& form, const DumpHeader& header) {
    const int dimensions = flat ? 2 : 3;
    for (int axis = 0; axis < dimensions; ++axis) {
      if (!find("", axis, form[axis])) return false;
    }
    scaled = form[0].starts_with('s');
    counts_crossings = true;
    for (int axis = 0; axis < dimensions; ++axis) {
      places[along(Role::x, axis)] = find("", axis, form[axis]);
      Places::Place& image = places[along(Role::ix, axis)];
      if (form[axis].ends_with('u')) {
        image.reset();
      } else if (!image && header.periodic[axis]) {
        counts_crossings = false;
      }
    }
    return true;
  }

  /// Prefers what counts crossings of the box, and lengths to fractions.
  void choose_positions(const DumpHeader& header, const LineReader& source) {
    const auto take_all = [&](std::string_view form) { return take({form, form, form}, header); };
    const bool imaged = places[Role::ix] && places[Role::iy] && (flat || places[Role::iz]);
    if ((imaged && take_all("")) || take_all("u") || (imaged && take_all("s")) || take_all("su") ||
        take_all("") || take_all("s")) {
      return;
    }
    // A slab's dump may have "xu yu z". In a tilted box, such axes would not be independent.
    const bool tilted = header.cell && ((*header.cell)[1].x != 0 || (*header.cell)[2].x != 0 ||
                                        (*header.cell)[2].y != 0);
    for (std::size_t wrapped = 0; !tilted && wrapped < forms.size(); wrapped += 2) {
      const auto best = [&](int axis) {
        return forms[find("", axis, forms[wrapped + 1]) ? wrapped + 1 : wrapped];
      };
      if (take({best(0), best(1), best(2)}, header)) return;
    }
    source.fail("no columns give the positions. Dump x y z, xu yu zu, xs ys zs or xsu ysu zsu.");
  }

  const Names& names_;
};

void read_rows(const DumpHeader& header, const Columns& columns, ZeroMass zero_mass,
               LineReader& source, Frame& frame) {
  const Announcement rows = *header.rows;
  const Places::Place& number = columns.places[Role::type];
  const Places::Place& name = columns.label ? columns.label : number;
  const bool numbered_labels = columns.label && number && number != columns.label;
  ParticleReader particles(source, columns.places, zero_mass, frame, rows.count);
  TypeNames types(source);
  std::vector<double> numbers;

  Row row(source);
  for (std::int64_t done = 0; done < rows.count; ++done) {
    const std::string_view line = next_row(source, rows, done);
    row.assign(line);
    if (row.size() != header.columns.size()) {
      source.fail(fmt::format(
          "expected {} columns, as ITEM: ATOMS says, and found {} in {}. Is the line truncated, or "
          "the count on line {} too large?",
          header.columns.size(), row.size(), excerpt(line), rows.line));
    }
    // LAMMPS's types count from 1.
    const std::uint32_t type = types.type_of(name ? row.word(*name) : "1");
    if (numbered_labels && type == numbers.size()) numbers.push_back(row.real(*number));
    frame.configuration.types.push_back(type);
    particles.add(row);
  }

  frame.configuration.type_names = types.names();
  particles.order_by_id();
  numbered_labels ? order_types(frame.configuration, numbers) : order_types(frame.configuration);
}

}  // namespace

std::optional<Frame> read_dump_frame(LineReader& source, ZeroMass zero_mass) {
  const auto header = read_header(source);
  if (!header) return std::nullopt;
  const Columns columns(*header, source);
  if (columns.scaled && !header->cell) source.fail("scaled positions need ITEM: BOX BOUNDS.");
  Frame frame = header->frame;
  columns.note_the_rest(source, frame);
  read_rows(*header, columns, zero_mass, source, frame);
  frame.has_images = columns.counts_crossings;

  Configuration& atoms = frame.configuration;
  if (columns.scaled) {
    const auto& [a, b, c] = *header->cell;
    for (Vec3d& r : atoms.positions) {
      r = header->corner + (r.x * a + r.y * b + r.z * c);
      if (columns.flat) r.z = 0;
    }
  }
  if (header->cell) {
    adopt_cell(*header->cell, header->corner, frame);
    atoms.box->periodic = header->periodic;
    recognize_two_dimensions(frame, source);
    if (columns.flat && atoms.box->dimensions == 3 && atoms.size() > 0) {
      frame.warnings.push_back(source.located("no column gives z, so every z is 0."));
    }
  }
  check_frame(atoms, fmt::format("{}:{}", source.name(), header->rows->line), zero_mass);
  return frame;
}

bool skip_dump_frame(LineReader& source) {
  const auto header = read_header(source);
  if (header) skip_rows(source, *header->rows, header->columns.size());
  return header.has_value();
}

}  // namespace warpstep::io::lammps
