#include "run/scan/points_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "core/hasher.hpp"
#include "io/text.hpp"
#include "run/csv.hpp"
#include "run/csv_table.hpp"
#include "run/folder_contents.hpp"

namespace warpstep::run {
namespace {

/// The variables stand after the first two.
constexpr std::array<std::string_view, 7> own_columns = {"point",  "replica", "seed",      "folder",
                                                         "status", "reason",  "state_hash"};
constexpr std::array status_names = {"waiting", "running", "stopped", "failed", "finished"};

std::string variable_cell(const Node& value) {
  if (const auto* text = value.as<std::string>()) return csv_text(*text);
  const bool number = value.as<double>() != nullptr || value.as<std::int64_t>() != nullptr;
  return number ? to_inline_toml(value) : csv_text(to_inline_toml(value));
}

}  // namespace

PointsTable::PointsTable(const Scan& scan, std::filesystem::path path)
    : scan_(scan), path_(std::move(path)), rows_(scan.runs()) {}

bool PointsTable::has_own_column(std::string_view name) {
  return std::ranges::count(own_columns, name) > 0;
}

void PointsTable::set(std::size_t run, RunStatus status, std::string reason) {
  if (status == rows_[run].status && reason == rows_[run].reason) return;
  rows_[run].status = status;
  rows_[run].reason = std::move(reason);
  written_ = false;
}

void PointsTable::finish(std::size_t run, std::uint64_t state_hash, StageMeans means) {
  set(run, RunStatus::finished);
  rows_[run].state_hash = state_hash;
  rows_[run].names = &*layouts_.insert(std::move(means.names)).first;
  rows_[run].means = std::move(means.values);
  written_ = false;
}

std::int64_t PointsTable::count(RunStatus status) const {
  return std::ranges::count(rows_, status, &Row::status);
}

std::optional<std::size_t> PointsTable::first_twin() const {
  for (std::size_t run = 1; run < rows_.size(); ++run) {
    if (scan_.replica_of(run) == 0 || rows_[run].status != RunStatus::finished) continue;
    if (rows_[run].state_hash == rows_[run - 1].state_hash) return run;
  }
  return std::nullopt;
}

std::uint64_t PointsTable::state_hash() const {
  Hasher hasher;
  for (const Row& row : rows_) hasher.add(row.state_hash);
  return hasher.value();
}

/// In the order of the runs, whichever of them finished first.
PointsTable::Names PointsTable::mean_columns() const {
  Names columns;
  std::set<const Names*> seen = {nullptr};
  for (const Row& row : rows_) {
    if (!seen.insert(row.names).second) continue;
    for (const std::string& name : *row.names) io::add_once(columns, name);
  }
  return columns;
}

PointsTable::Names PointsTable::leading_columns() const {
  Names columns(own_columns.begin(), own_columns.begin() + 2);
  for (const Scan::Variable& variable : scan_.variables()) {
    if (!has_own_column(variable.name)) columns.push_back(variable.name);
  }
  columns.insert(columns.end(), own_columns.begin() + 2, own_columns.end());
  return columns;
}

PointsTable::Names PointsTable::leading_cells(std::size_t run) const {
  const std::size_t point = scan_.point_of(run);
  Names cells = {fmt::to_string(point), fmt::to_string(scan_.replica_of(run))};
  for (const Scan::Variable& variable : scan_.variables()) {
    if (!has_own_column(variable.name)) cells.push_back(variable_cell(variable.at(point)));
  }
  const Row& row = rows_[run];
  const std::optional<std::int64_t> seed = scan_.seed_of(run);
  cells.insert(cells.end(),
               {seed ? fmt::to_string(*seed) : "", scan_.folder_of(run),
                status_names.at(static_cast<std::size_t>(row.status)), csv_text(row.reason),
                row.status == RunStatus::finished ? fmt::format("{:016x}", row.state_hash) : ""});
  return cells;
}

void PointsTable::write() {
  if (written_) return;
  Names header = leading_columns();
  std::map<std::string, std::size_t> place_of;
  for (const std::string& name : mean_columns()) {
    place_of[name] = header.size();
    header.push_back(name);
  }
  std::map<const Names*, std::vector<std::size_t>> places;
  for (const Names& layout : layouts_) {
    for (const std::string& name : layout) places[&layout].push_back(place_of.at(name));
  }

  std::ranges::transform(header, header.begin(), csv_text);
  std::string text = csv_row(header);
  for (std::size_t run = 0; run < rows_.size(); ++run) {
    const Row& row = rows_[run];
    Names cells = leading_cells(run);
    cells.resize(header.size());
    const std::vector<std::size_t>& own = places[row.names];
    for (std::size_t mean = 0; mean < own.size(); ++mean)
      cells[own[mean]] = csv_number(row.means[mean]);
    text += csv_row(cells);
  }
  replace_text(path_, text);
  written_ = true;
}

}  // namespace warpstep::run
