#include "run/log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

#include "io/text_output.hpp"

namespace warpstep::run {
namespace {

using RawCells = std::vector<std::string>;

/// The next row's cells, still quoted; none at the end, or if the row is not whole.
RawCells read_raw_row(std::istream& stream) {
  RawCells cells(1);
  bool quoted = false;
  for (char letter = 0; stream.get(letter);) {
    if (letter == '\n' && !quoted) return cells;
    quoted ^= letter == '"';
    if (letter == ',' && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  return {};
}

RawCells read_raw_header(const std::filesystem::path& table) {
  std::ifstream stream(table, std::ios::binary);
  return read_raw_row(stream);
}

std::size_t place_among(const RawCells& names, const std::string& name) {
  return std::ranges::find(names, name) - names.begin();
}

/// Visits `header`, and then each row of a table with its cells moved under those names.
template <class Visit>
void for_each_line_under(const std::filesystem::path& table, const std::string& header,
                         Visit visit) {
  std::istringstream text(header);
  const RawCells names = read_raw_row(text);
  std::ifstream stream(table, std::ios::binary);
  const RawCells earlier = read_raw_row(stream);
  visit(header);
  for (RawCells row; !(row = read_raw_row(stream)).empty();) {
    RawCells moved;
    for (const std::string& name : names) {
      const std::size_t place = place_among(earlier, name);
      moved.push_back(place < row.size() ? row[place] : "");
    }
    visit(csv_row(moved));
  }
}

}  // namespace

void Log::write(std::string_view stage, std::span<const Quantity> quantities) {
  if (width_ == 0) lay_out(quantities);
  const auto cell = [](auto value) { return std::isnan(value) ? "" : fmt::to_string(value); };
  std::vector<std::string> row(width_);
  row.front() = csv_text(stage);
  for (std::size_t index = 0; index < quantities.size(); ++index) {
    row[columns_.at(index)] = std::visit(cell, quantities[index].value);
  }
  file_->write(csv_row(row));
}

void Log::lay_out(std::span<const Quantity> quantities) {
  RawCells header = {"stage"};
  for (const Quantity& quantity : quantities) {
    columns_.push_back(header.size());
    header.push_back(csv_text(quantity.name));
  }
  width_ = go_on_under(file_, std::move(header));
}

std::size_t go_on_under(std::optional<TextFile>& table, std::vector<std::string> header) {
  const std::filesystem::path path = table.value().path();
  if (table->empty()) {
    table->write(csv_row(header));
  } else if (const RawCells earlier = read_raw_header(path); earlier != header) {
    for (const std::string& name : earlier) {
      if (place_among(header, name) == header.size()) header.push_back(name);
    }
    rewrite_columns(path, csv_row(header));
    table.emplace(path, io::Existing::keep);
  }
  return header.size();
}

std::string read_header(const std::filesystem::path& table) {
  const RawCells header = read_raw_header(table);
  return header.empty() ? "" : csv_row(header);
}

bool would_end_in(const std::filesystem::path& table, const std::string& header, std::size_t size,
                  std::string_view tail) {
  std::size_t reached = 0;
  std::string last;
  for_each_line_under(table, header, [&](const std::string& line) {
    if (reached >= size) return;
    reached += line.size();
    last = last.substr(last.size() - std::min(last.size(), tail.size())) + line;
  });
  return reached == size && last.ends_with(tail);
}

void rewrite_columns(const std::filesystem::path& table, const std::string& header) {
  io::write_whole(table, io::Durable::yes, [&](const std::filesystem::path& partial) {
    io::TextOutput out(partial);
    for_each_line_under(table, header, [&](const std::string& line) { out.write(line); });
    out.flush();
  });
}

}  // namespace warpstep::run
