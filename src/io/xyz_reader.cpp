#include "io/xyz_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "io/cell.hpp"
#include "io/text.hpp"
#include "io/xyz_header.hpp"
#include "warpstep/error.hpp"

namespace warpstep::io {
namespace {

/// The words of one particle's line, read as values.
class Row {
 public:
  explicit Row(const LineReader& source) : source_(source) {}

  void assign(std::string_view line) { split(line, words_); }
  [[nodiscard]] std::size_t size() const { return words_.size(); }
  [[nodiscard]] std::string_view word(std::size_t column) const { return words_[column]; }

  [[nodiscard]] double real(std::size_t column) const {
    const auto value = parse_real(words_[column]);
    if (!value) fail(column, "a finite number, such as -1.5 or 2.5e-3");
    return *value;
  }
  [[nodiscard]] double mass(std::size_t column) const {
    const double value = real(column);
    if (value <= 0) fail(column, "a positive mass");
    return value;
  }
  [[nodiscard]] std::int64_t integer(std::size_t column) const {
    const auto value = parse_integer(words_[column]);
    if (!value) fail(column, "a whole number");
    return *value;
  }
  [[nodiscard]] Vec3d vector(std::size_t first) const {
    return {real(first), real(first + 1), real(first + 2)};
  }
  [[nodiscard]] Vec3i image(std::size_t first) const {
    return {crossings(first), crossings(first + 1), crossings(first + 2)};
  }

  [[noreturn]] void fail(std::size_t column, std::string_view expected) const {
    source_.fail(fmt::format("column {} is {}, and should be {}.", column + 1,
                             excerpt(words_[column]), expected));
  }

 private:
  [[nodiscard]] std::int32_t crossings(std::size_t column) const {
    constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
    const std::int64_t value = integer(column);
    if (value < -most || value > most) fail(column, "an image count that fits in 32 bits");
    return static_cast<std::int32_t>(value);
  }

  const LineReader& source_;
  std::vector<std::string_view> words_;
};

/// Numbers the types of a frame as they appear, after those that its header declares.
class TypeTable {
 public:
  TypeTable(const xyz::Header& header, const LineReader& source)
      : columns_(header.columns), source_(source) {
    for (const std::string& word : header.declared_types) add(word, xyz::unescape_name(word));
    declared_ = names_.size();
  }

  std::uint32_t type_of(const Row& row) {
    const auto column = columns_.species ? columns_.species
                        : columns_.type  ? columns_.type
                                         : columns_.atomic_number;
    const std::string_view word = column ? row.word(*column) : "A";
    // ASE saves every species that is no element as X, but keeps our other columns and keys.
    if (word == "X" && declared_ > 0 && columns_.species && columns_.type) {
      const auto type = static_cast<std::uint64_t>(row.integer(*columns_.type));
      if (type >= declared_) row.fail(*columns_.type, "an index into warpstep_types");
      return static_cast<std::uint32_t>(type);
    }
    const auto found = types_.find(word);
    return found != types_.end() ? found->second : add(word, std::string(word));
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  std::uint32_t add(std::string_view word, std::string name) {
    if (names_.size() == max_types) {
      source_.fail(fmt::format(
          "{} is one type more than the limit of {}. Does the column hold labels or ids?",
          excerpt(word), max_types));
    }
    const auto type = static_cast<std::uint32_t>(names_.size());
    types_.emplace(word, type);
    names_.push_back(std::move(name));
    return type;
  }

  const xyz::Columns& columns_;
  const LineReader& source_;
  std::map<std::string, std::uint32_t, std::less<>> types_;
  std::vector<std::string> names_;
  std::size_t declared_ = 0;
};

/// The id that a file gives a particle, and where.
struct Label {
  std::int64_t id, line;
};

template <class Key>
std::vector<std::uint32_t> order_by(std::size_t count, Key key) {
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key);
  return order;
}

template <class T>
void reorder(std::vector<T>& values, const std::vector<std::uint32_t>& order) {
  if (values.empty()) return;
  std::vector<T> ordered;
  ordered.reserve(order.size());
  for (const std::uint32_t row : order) ordered.push_back(std::move(values[row]));
  values = std::move(ordered);
}

void order_rows(const std::vector<Label>& labels, const std::string& file,
                Configuration& configuration) {
  const auto id_of = [&](std::uint32_t row) { return labels[row].id; };
  const auto order = order_by(labels.size(), id_of);
  if (const auto twin = std::ranges::adjacent_find(order, {}, id_of); twin != order.end()) {
    const Label first = labels[twin[0]];
    throw InputError(
        fmt::format("{}:{}: duplicate id {}, which line {} has too. Give each particle its own.",
                    file, labels[twin[1]].line, first.id, first.line));
  }
  reorder(configuration.types, order);
  reorder(configuration.positions, order);
  reorder(configuration.images, order);
  reorder(configuration.velocities, order);
  reorder(configuration.masses, order);
}

/// By number if every name is one, and otherwise by first appearance.
void order_types(Configuration& configuration) {
  auto& names = configuration.type_names;
  std::vector<double> keys(names.size());
  if (std::ranges::all_of(names, [](const auto& name) { return parse_real(name).has_value(); })) {
    std::ranges::transform(names, keys.begin(), [](const auto& name) { return *parse_real(name); });
  } else {
    for (std::size_t row = configuration.size(); row-- > 0;) keys[configuration.types[row]] = row;
  }
  const auto order = order_by(names.size(), [&](std::uint32_t type) { return keys[type]; });
  const auto renumbered = order_by(names.size(), [&](std::uint32_t type) { return order[type]; });
  reorder(names, order);
  for (std::uint32_t& type : configuration.types) type = renumbered[type];
}

std::int64_t parse_count(std::string_view line, bool first_frame, const LineReader& source) {
  const auto words = split(line, blanks);
  // Some programs write "64 atoms", but a second number is a stray row.
  const bool alone = words.size() == 1 || !parse_real(words.back());
  if (alone && parse_real(words.front()) > max_particles) {
    source.fail(
        fmt::format("{} particles are more than the limit of {}.", words.front(), max_particles));
  }
  const auto count = parse_integer(words.front());
  if (!alone || !count || *count < 0) {
    source.fail(fmt::format(
        "expected a number of particles, and found {}. {}", excerpt(line),
        first_frame ? "The formats that can be read are GSD, extended XYZ and plain XYZ."
                    : "Has the frame above more rows than its first line says?"));
  }
  return *count;
}

/// A blank line after the count is an empty comment, unless the real one follows it.
std::string_view read_comment(LineReader& source) {
  const std::int64_t count_line = source.number();
  const auto line = source.next_filled();
  if (!line) return {};
  if (source.number() == count_line + 1 || xyz::is_header(*line)) return *line;
  source.put_back();
  return {};
}

void read_rows(std::int64_t count, std::int64_t count_line, const xyz::Header& header,
               LineReader& source, Frame& frame) {
  const xyz::Columns& columns = header.columns;
  const std::size_t width = columns.count.value_or(4);
  Configuration& configuration = frame.configuration;
  TypeTable types(header, source);
  std::vector<Label> labels;
  bool warned = false;

  Row row(source);
  for (std::int64_t done = 0; done < count; ++done) {
    const auto line = source.next_filled();
    if (!line) {
      source.fail(fmt::format(
          "the file ends after {} of the {} particles that line {} announces. It is truncated, the "
          "count is wrong, or the comment line after the count is missing.",
          done, count, count_line));
    }
    row.assign(*line);
    if (row.size() < width || (row.size() > width && columns.count)) {
      source.fail(fmt::format(
          "expected {} columns ({}) with blanks between them, and found {} in {}. Is the line "
          "truncated, or the count on line {} too large?",
          width, columns.count ? "as Properties says" : "type, x, y, z", row.size(), excerpt(*line),
          count_line));
    }
    if (row.size() > width && !std::exchange(warned, true)) {
      frame.warnings.push_back(source.located(
          "the columns after type, x, y and z are not used. To use them, name them on the comment "
          "line, as in Properties=species:S:1:pos:R:3:velo:R:3."));
    }

    configuration.types.push_back(types.type_of(row));
    configuration.positions.push_back(row.vector(*columns.position));
    if (columns.image) configuration.images.push_back(row.image(*columns.image));
    if (columns.mass) configuration.masses.push_back(row.mass(*columns.mass));
    if (columns.velocity) configuration.velocities.push_back(row.vector(*columns.velocity));
    if (columns.momentum) {
      const Vec3d momentum = row.vector(*columns.momentum);
      const double mass = columns.mass ? configuration.masses.back() : 1.0;
      configuration.velocities.push_back({momentum.x / mass, momentum.y / mass, momentum.z / mass});
    }
    if (columns.id) labels.push_back({row.integer(*columns.id), source.number()});
  }

  configuration.type_names = types.names();
  if (columns.id) order_rows(labels, source.name(), configuration);
  if (header.declared_types.empty()) order_types(configuration);
}

}  // namespace

std::optional<Frame> read_xyz_frame(LineReader& source) {
  const bool first_frame = source.number() == 0;
  const auto line = source.next_filled();
  if (!line) return std::nullopt;
  const std::int64_t count = parse_count(*line, first_frame, source);
  const std::int64_t count_line = source.number();
  const xyz::Header header = xyz::parse_header(read_comment(source), source);

  Frame frame{.configuration = {}, .warnings = header.warnings};
  read_rows(count, count_line, header, source, frame);
  Configuration& configuration = frame.configuration;
  configuration.step = header.step;
  if (header.cell) {
    adopt_cell(*header.cell, configuration);
    configuration.box->periodic = header.periodic;
    configuration.box->dimensions = header.dimensions;
  }
  check_frame(configuration, fmt::format("{}:{}", source.name(), count_line));
  // Up to here they stood in for the velocities, to be ordered, turned and checked like those.
  if (header.columns.momentum && !header.columns.mass) frame.momenta.swap(configuration.velocities);
  return frame;
}

}  // namespace warpstep::io
