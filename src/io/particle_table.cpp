#include "io/particle_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/particle_rows.hpp"
#include "io/table_layout.hpp"
#include "io/text.hpp"
#include "io/type_names.hpp"

namespace warpstep::io {
namespace {

Places place_columns(const std::vector<Column>& columns, const LineReader& source, Frame& frame) {
  Places places;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const Role role = columns[k].role;
    if (!columns[k].used() || role == Role::element || role == Role::host) continue;
    if (!places[role]) {
      places[role] = k;
    } else if (role != Role::type) {
      throw InputError(fmt::format(
          "{}: the columns {} and {} cannot be told apart: both give {}. Remove or rename one.",
          source.name(), excerpt(columns[*places[role]].name), excerpt(columns[k].name),
          columns[k].meaning()));
    }
  }
  places.drop_partial_vectors();

  std::vector<std::string> unused;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (places.uses(k) || columns[k].role == Role::skipped || columns[k].name.empty()) continue;
    unused.push_back(excerpt(columns[k].name));
  }
  if (!unused.empty()) {
    frame.warnings.push_back(
        fmt::format("{}: these columns are not used: {}.", source.name(), joined(unused)));
  }
  return places;
}

/// A spreadsheet's row of totals reads as one more particle, of a type of its own.
void note_totals(const LineReader& source, Frame& frame) {
  const Configuration& all = frame.configuration;
  if (all.size() < 2 || std::ranges::count(all.types, all.types.back()) > 1) return;
  const std::string& name = all.type_names[all.types.back()];
  if (std::ranges::count(split("total totals sum mean average", " "), lower_case(name)) == 0)
    return;
  frame.warnings.push_back(
      fmt::format("{}: the last row is taken for a particle of type {}. If it is none, remove it.",
                  source.name(), excerpt(name)));
}

}  // namespace

Frame read_particle_table(LineReader& source, const ReadOptions& options) {
  const Layout layout = read_particle_layout(source, options.columns);
  const std::size_t width = layout.columns.size();
  Frame frame;
  const Places places = place_columns(layout.columns, source, frame);
  ParticleReader particles(source, places, options.zero_mass, frame);
  TypeNames types(source);
  NumberReader numbers(source);
  std::optional<std::string> system;

  Row row(source, &numbers);
  while (const auto line = source.next()) {
    if (is_comment(*line)) continue;
    if (!split_row(*line, layout.separator, width, row.words())) {
      source.fail(fmt::format(
          "the row has {} of {} columns. Complete it, name every column, and write numbers with a "
          "decimal point. If it is the last, the file may be truncated.",
          row.size(), width));
    }
    if (row.size() == 0) continue;
    row.words().resize(width);

    if (const auto& column = places[Role::system]) {
      if (!system) system = row.word(*column);
      if (row.word(*column) != system) row.fail(*column, "the one system that a frame can hold");
    }
    if (const auto& column = places[Role::time]) {
      if (!frame.time) frame.time = row.real(*column);
      if (row.real(*column) != frame.time) row.fail(*column, "the time of the rows above");
    }
    const auto& type = places[Role::type];
    if (type && row.word(*type).empty()) row.fail(*type, "the name of a type");
    frame.configuration.types.push_back(types.type_of(type ? row.word(*type) : "A", text_of));
    particles.add(row);
  }
  numbers.finish();

  frame.configuration.type_names = types.names();
  note_totals(source, frame);
  particles.order_by_id();
  order_types(frame.configuration);
  check_frame(frame.configuration, source.name(), options.zero_mass);
  return frame;
}

}  // namespace warpstep::io
