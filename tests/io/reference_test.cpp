// Files that other programs wrote, against what those programs' own readers find in them.
#include <cmath>
#include <map>

#include "io/gsd_reader.hpp"
#include "io/support.hpp"
#include "io/xyz_reader.hpp"
#include "support/shared_data.hpp"

namespace warpstep::io {
namespace {

using Row = std::map<std::string, std::string>;

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

std::vector<Row> read_table(const std::filesystem::path& path) {
  LineReader lines(path);
  const auto names = cells_of(std::string(*lines.next()));
  std::vector<Row> rows;
  while (const auto line = lines.next_filled()) {
    const auto cells = cells_of(std::string(*line));
    Row& row = rows.emplace_back();
    for (std::size_t k = 0; k < names.size(); ++k) row[names[k]] = cells.at(k);
  }
  return rows;
}

std::vector<Frame> read_frames(const std::filesystem::path& path, bool is_gsd) {
  std::vector<Frame> frames;
  if (is_gsd) {
    const gsd::ContainerReader file(path);
    while (frames.size() < file.frames()) frames.push_back(read_gsd_frame(file, frames.size()));
  } else {
    LineReader text(path);
    while (auto frame = read_xyz_frame(text)) frames.push_back(*frame);
  }
  return frames;
}

void expect_frame(const Frame& frame, const Row& row) {
  const auto expect = [&](const char* key, double value) {
    const double expected = std::stod(row.at(key));
    EXPECT_NEAR(value, expected, 1e-8 * std::abs(expected)) << key;
  };
  const Configuration& first = frame.configuration;
  expect("particles", first.size());
  expect("types", first.type_names.size());
  expect("x", first.positions.at(0).x);
  expect("y", first.positions.at(0).y);
  expect("z", first.positions.at(0).z);
  if (row.at("bonds") != "0") {
    EXPECT_TRUE(contains(frame.warnings.at(0), row.at("bonds") + " bonds"));
  }
  ASSERT_EQ(first.box.has_value(), !row.at("lx").empty());
  if (!first.box) return;
  expect("lx", first.box->lx);
  expect("ly", first.box->ly);
  expect("lz", first.box->lz);
  expect("xy", first.box->xy);
  expect("xz", first.box->xz);
  expect("yz", first.box->yz);
}

TEST(OtherPrograms, TheirFilesAreReadAsTheirOwnReadersDoOrAreRefused) {
  const auto folder = test::data_path("md/formats");
  WARPSTEP_SKIP_WITHOUT(folder);
  int checked = 0;
  for (const Row& row : read_table(folder / "expected.csv")) {
    SCOPED_TRACE(row.at("file"));
    const auto path = folder / row.at("file");
    const std::string& format = row.at("format");
    if (format != "gsd" && format != "xyz" && format != "extxyz") {
      EXPECT_TRUE(refused(path, format == "rumd-xyz" ? "RUMD" : "formats that can be read"));
      continue;
    }
    const auto frames = read_frames(path, format == "gsd");
    ASSERT_EQ(frames.size(), std::stoul(row.at("frames")));
    expect_frame(frames.front(), row);
    EXPECT_TRUE(same(read_start(path).configuration, frames.back().configuration));
    ++checked;
  }
  EXPECT_GE(checked, 12);
}

TEST(OtherPrograms, TheNistSamplesReadAlikeAsPlainAndExtendedXyz) {
  const auto folder = test::data_path("md/nist_lj");
  WARPSTEP_SKIP_WITHOUT(folder);
  for (const std::string name : {"lj-1", "lj-2", "lj-4"}) {
    EXPECT_TRUE(same(read_start(folder / (name + ".xyz")).configuration,
                     read_start(folder / (name + ".extxyz")).configuration));
  }
}

}  // namespace
}  // namespace warpstep::io
