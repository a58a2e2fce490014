// Files that other programs wrote, against what those programs' own readers find in them.
#include <cmath>
#include <map>

#include "io/cell.hpp"
#include "io/support.hpp"
#include "io/trajectory.hpp"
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

void expect_frame(const Frame& frame, const Row& row) {
  const auto expect = [&](const char* key, double value) {
    const double expected = std::stod(row.at(key));
    EXPECT_NEAR(value, expected, 1e-8 * std::abs(expected)) << key;
  };
  const Configuration& first = frame.configuration;
  expect("particles", first.size());
  if (!row.at("types").empty()) expect("types", first.type_names.size());
  expect("bonds", first.topology.bonds.size());
  expect("angles", first.topology.angles.size());
  expect("dihedrals", first.topology.dihedrals.size());
  // The sheet has what the file stores, which in these dumps is fractions of the box.
  const std::string& file = row.at("file");
  const bool scaled = file == "albite_triclinic.dump" || file == "water_windows.lammpstrj" ||
                      file == "nacl_no_id.lammpstrj";
  const Vec3d position = first.positions.at(0);
  const Vec3d stored = scaled ? first.box->to_fractions(position - corner_of(frame)) : position;
  expect("x", stored.x);
  expect("y", stored.y);
  expect("z", stored.z);
  ASSERT_EQ(first.box.has_value(), !row.at("lx").empty());
  if (!first.box) return;
  expect("lx", first.box->lx);
  expect("ly", first.box->ly);
  expect("lz", first.box->lz);
  expect("xy", first.box->xy);
  expect("xz", first.box->xz);
  expect("yz", first.box->yz);
}

TEST(OtherPrograms, TheirFilesAreReadAsTheirOwnReadersDo) {
  const auto folder = test::data_path("md/formats");
  WARPSTEP_SKIP_WITHOUT(folder);
  int checked = 0;
  for (const Row& row : read_table(folder / "expected.csv")) {
    SCOPED_TRACE(row.at("file"));
    const auto path = folder / row.at("file");
    Trajectory trajectory(path);
    EXPECT_EQ(name_of(trajectory.format()), row.at("format"));
    std::vector<Frame> frames;
    while (auto frame = trajectory.next()) frames.push_back(*frame);
    ASSERT_EQ(frames.size(), std::stoul(row.at("frames")));
    expect_frame(frames.front(), row);
    EXPECT_TRUE(same(read_start(path).configuration, frames.back().configuration));

    Trajectory skipping(path);
    for (std::size_t k = 1; k < frames.size(); ++k) ASSERT_TRUE(skipping.skip());
    EXPECT_TRUE(same(skipping.next().value().configuration, frames.back().configuration));
    EXPECT_FALSE(skipping.skip());
    ++checked;
  }
  EXPECT_GE(checked, 39);
  EXPECT_TRUE(refused(folder / "malformed/capsid.data", R"(:19: column 2 is "1.1.728")"));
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
