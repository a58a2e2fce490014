#include "io/xyz_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/cell.hpp"
#include "io/particle_rows.hpp"
#include "io/text.hpp"
#include "io/type_names.hpp"
#include "io/xyz_header.hpp"

namespace warpstep::io {
namespace {

std::optional<Announcement> read_first_line(LineReader& source) {
  const bool first_frame = source.number() == 0;
  const auto line = source.next_filled();
  if (!line) return std::nullopt;
  const auto words = split(*line, blanks);
  // Some programs write "64 atoms", but a second number is a stray row.
  if (words.size() == 1 || !parse_real(words.back())) {
    if (const auto rows = read_count(words.front(), source)) return rows;
  }
  source.fail(fmt::format("expected a number of particles, and found {}. {}", excerpt(*line),
                          first_frame ? "XYZ begins with it."
                                      : "Has the frame above more rows than its first line says?"));
}

/// Lenient, so that a row with a fault is refused as a row.
bool looks_like_row(std::string_view line) {
  auto words = split(line, blanks);
  words.resize(4);
  return std::count_if(words.begin() + 1, words.end(), looks_numeric) >= 2;
}

/// A blank line after the count is an empty comment, unless the real one follows it.
std::string_view read_comment(LineReader& source, Announcement rows) {
  const auto line = source.next_filled();
  if (!line) return {};
  if (source.number() == rows.line + 1 || xyz::is_header(*line)) return *line;
  if (rows.count > 0 && !looks_like_row(*line)) return *line;
  source.put_back();
  return {};
}

std::uint32_t read_type(const Row& row, const xyz::Header& header, TypeNames& types) {
  const std::size_t declared = header.declared_types.size();
  const auto column = header.species ? header.species
                      : header.type  ? header.type
                                     : header.atomic_number;
  const std::string_view word = column ? row.word(*column) : "A";
  // ASE saves every species that is no element as X, but keeps our other columns and keys.
  const bool hidden = word == "X" && declared > 0 && header.species;
  if (header.type && (hidden || header.only_declared_types)) {
    const auto type = static_cast<std::uint64_t>(row.integer(*header.type));
    if (type >= declared) {
      row.fail(*header.type, fmt::format("one of the {} types that are declared", declared));
    }
    return static_cast<std::uint32_t>(type);
  }
  return types.type_of(word);
}

void read_rows(Announcement rows, const xyz::Header& header, ZeroMass zero_mass, LineReader& source,
               Frame& frame) {
  Configuration& configuration = frame.configuration;
  TypeNames types(source);
  for (const std::string& word : header.declared_types) types.type_of(word, unescape_name);
  ParticleReader particles(source, header.places, zero_mass, frame, rows.count);
  bool warned = false;

  Row row(source);
  for (std::int64_t done = 0; done < rows.count; ++done) {
    const std::string_view line = next_row(source, rows, done);
    row.assign(line);
    if (row.size() < header.width || (row.size() > header.width && !header.may_be_wider)) {
      source.fail(fmt::format(
          "expected {} columns ({}) with blanks between them, and found {} in {}. Is the line "
          "truncated, or the count on line {} too large?",
          header.width, header.may_be_wider ? "type, x, y, z" : "as the comment line says",
          row.size(), excerpt(line), rows.line));
    }
    if (row.size() > header.width && !std::exchange(warned, true)) {
      frame.warnings.push_back(source.located(
          "the columns after type, x, y and z are not used. To use them, name them on the comment "
          "line, as in Properties=species:S:1:pos:R:3:velo:R:3."));
    }
    configuration.types.push_back(read_type(row, header, types));
    particles.add(row);
  }

  configuration.type_names = types.names();
  particles.order_by_id();
  if (header.declared_types.empty()) order_types(configuration);
}

void apply_masses(const xyz::Header& header, Configuration& configuration) {
  std::vector<double>& masses = configuration.masses;
  if (masses.empty() && !header.type_masses.empty()) {
    for (const std::uint32_t type : configuration.types) masses.push_back(header.type_masses[type]);
  }
  for (std::size_t id = 0; header.momentum && id < masses.size(); ++id) {
    for (int axis = 0; axis < 3; ++axis) configuration.velocities[id][axis] /= masses[id];
  }
}

}  // namespace

std::optional<Frame> read_xyz_frame(LineReader& source, ZeroMass zero_mass) {
  const auto rows = read_first_line(source);
  if (!rows) return std::nullopt;
  const xyz::Header header = xyz::parse_header(read_comment(source, *rows), source);

  Frame frame = header.frame;
  read_rows(*rows, header, zero_mass, source, frame);
  Configuration& configuration = frame.configuration;
  apply_masses(header, configuration);
  if (header.cell) {
    header.corner ? adopt_cell(*header.cell, *header.corner, frame)
                  : adopt_cell(*header.cell, configuration);
    configuration.box->periodic = header.periodic;
    configuration.box->dimensions = header.dimensions;
  }
  check_frame(configuration, fmt::format("{}:{}", source.name(), rows->line), zero_mass);
  // Up to here they stood in for the velocities, to be ordered, turned and checked like those.
  if (header.momentum && !header.places[Role::mass]) frame.momenta.swap(configuration.velocities);
  return frame;
}

bool skip_xyz_frame(LineReader& source) {
  const auto rows = read_first_line(source);
  if (!rows) return false;
  skip_rows(source, *rows, xyz::parse_header(read_comment(source, *rows), source).width);
  return true;
}

}  // namespace warpstep::io
