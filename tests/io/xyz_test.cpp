#include <zlib.h>

#include <cmath>

#include "io/support.hpp"
#include "io/xyz_writer.hpp"

namespace warpstep::io {
namespace {

using Names = std::vector<std::string>;
using Types = std::vector<std::uint32_t>;

const std::string lattice = R"(Lattice="8 0 0 0 9 0 0 0 10")";
const std::string clean =
    "2\n" + lattice + " Properties=species:S:1:pos:R:3 step=7\nB 1 2 3\nA -0.5 1000 0\n";

Configuration read_text(const std::string& text) { return read_bytes(text).configuration; }

std::string one_particle(const std::string& comment, const std::string& row = "A 0 0 0") {
  return "1\n" + comment + "\n" + row + "\n";
}

std::string gzipped(const std::string& text) {
  const ScratchFile file;
  gzFile out = gzopen(file.path().c_str(), "wb");
  gzwrite(out, text.data(), text.size());
  gzclose(out);
  return file.bytes();
}

TEST(Xyz, ACleanFileIsReadAsItStands) {
  const Frame frame = read_bytes(clean);
  Configuration expected;
  expected.step = 7;
  expected.box = Box{8, 9, 10};
  expected.type_names = {"B", "A"};
  expected.types = {0, 1};
  expected.positions = {{1, 2, 3}, {-0.5, 1000, 0}};
  EXPECT_TRUE(same(frame.configuration, expected));
  EXPECT_TRUE(frame.warnings.empty());
}

TEST(Xyz, TheWayAFileWasSavedOrTypedChangesNothing) {
  const std::string rows = "\nB 1 2 3\nA -0.5 1000 0\n";
  for (const std::string& text : Names{
           "\xEF\xBB\xBF" + clean,
           "\n \n" + clean + "\n\t\n",
           gzipped(clean),
           "2\n \n" + lattice + "\u00A0step=7\n\u00A0B 1 2 3\nA\u00A0-0.5 1000 0\n",
           one_particle("an earlier frame") + "\n" + clean,
           "2\r\n" + lattice + " step=7\r\nB 1 2 3\r\nA -0.5 1000 0\r\n",
           "2\r" + lattice + " step=7\rB 1 2 3\rA -0.5 1000 0",
           "  2 atoms\nstep=7\t" + lattice + "\n\tB\t1\t2\t3\t\n\nA  -.5  1.0D+03  1e-400 \n",
           "+2\n" + lattice + " step=7.0\nB +1. 0.2d1 3E0\nA -0.5 +1e+3 -0\n",
           "2\nLATTICE = '8 0 0 0 9 0 0 0 10' STEP = 7, properties=Species:s:1:POS:r:3" + rows,
           "2\nLattice=[[8, 0, 0], [0, 9, 0], [0, 0, 10]] pbc=[True, true, T] step=7" + rows,
           "2\nLattice={8 9 10} step=7" + rows,
           "2\nBob's 5\" note=\"a \\\" step=3\" lattice=fcc flag step=7 " + lattice + rows,
           "2\n" + lattice + " step=7 Properties=pos:R:3:mace_forces:R:3:species:S:1\n" +
               "1 2 3 9 9 9 B\n-0.5 1000 0 9 9 9 A\n",
           "2\n" + lattice + " step=7 Properties=id:I:1:species:S:1:pos:R:3\n" +
               "90 A -0.5 1000 0\n4 B 1 2 3\n",
       }) {
    const Frame frame = read_bytes(text);
    EXPECT_TRUE(same(frame.configuration, read_text(clean))) << text;
    EXPECT_EQ(frame.warnings, Names{}) << text;
  }
}

TEST(Xyz, ALineEndSplitBetweenTwoBlocksCountsOnce) {
  for (std::size_t blanks = 65530; blanks < 65540; ++blanks) {
    EXPECT_TRUE(bytes_refused("1" + std::string(blanks, ' ') + "\r\nnote\r\nA 0 0 x\r\n", ":3: "));
  }
}

TEST(Xyz, ASubnormalNumberIsRead) {
  EXPECT_EQ(read_text(one_particle("", "A 9.67e-317 0 0")).positions[0].x, 9.67e-317);
}

TEST(Xyz, NoParticlesIsAFrame) { EXPECT_EQ(read_text("0\n" + lattice + "\n").size(), 0U); }

TEST(Xyz, APlainFileHasABoxOnlyIfItsCommentIsACell) {
  EXPECT_EQ(read_text(one_particle("  cell: 8.0 9 10")).box, (Box{8, 9, 10}));
  EXPECT_FALSE(read_text(one_particle("cell: face-centred, lattice=fcc")).box);
}

TEST(Xyz, NumberedTypesKeepTheirNumbersInNumericOrder) {
  const auto read = read_text("3\nProperties=type:I:1:pos:R:3\n10 0 0 0\n2 1 0 0\n7 2 0 0\n");
  EXPECT_EQ(read.type_names, (Names{"2", "7", "10"}));
  EXPECT_EQ(read.types, (Types{2, 0, 1}));
}

TEST(Xyz, MomentaAreDividedByMasses) {
  const auto read = read_text(
      one_particle("Properties=species:S:1:pos:R:3:momenta:R:3:masses:R:1", "A 0 0 0 2 4 6 4"));
  EXPECT_EQ(read.velocities[0], (Vec3d{0.5, 1, 1.5}));
}

TEST(Xyz, MomentaWithoutMassesAreNotTakenForVelocities) {
  const auto read = read_bytes(one_particle("Properties=pos:R:3:momenta:R:3", "0 0 0 2 4 6"));
  EXPECT_TRUE(read.configuration.velocities.empty());
  ASSERT_EQ(read.momenta.size(), 1U);
  EXPECT_EQ(read.momenta[0], (Vec3d{2, 4, 6}));
}

TEST(Xyz, WhatIsNotUsedIsSaidOnce) {
  const auto warning = [](const std::string& frame) {
    const Names warnings = read_bytes(frame + frame).warnings;
    return warnings.size() == 1 ? warnings[0] : "not one warning";
  };
  const std::string columns = "Properties=species:S:1:pos:R:3";
  EXPECT_TRUE(contains(warning(one_particle(columns + ":charge:R:1", "A 0 0 0 1")), "charge"));
  EXPECT_TRUE(contains(warning("2\n\nA 0 0 0 1\nA 1 1 1 1\n"), "columns after"));
  EXPECT_TRUE(contains(warning(one_particle("step=0.5")), "step"));
  EXPECT_TRUE(contains(warning(one_particle("pbc=\"T T F\"")), "no Lattice"));
}

TEST(Xyz, ThePrimitiveFccCellIsTurnedWithItsParticles) {
  const auto read = read_text(
      one_particle(R"(Lattice="0 1 1 1 0 1 1 1 0" Properties=pos:R:3:vel:R:3)", "1 0 1 0 2 2"));
  const double edge = std::sqrt(2.0);
  EXPECT_NEAR(read.box->lx, edge, 1e-15);
  EXPECT_NEAR(read.box->xy, edge / 2, 1e-15);
  EXPECT_NEAR(read.box->lz, edge * std::sqrt(2.0 / 3), 1e-15);
  EXPECT_NEAR(read.box->volume(), 2, 1e-14);
  EXPECT_EQ(read.positions[0].x, read.box->xy);
  EXPECT_NEAR(read.velocities[0].x, 2 * edge, 1e-15);
}

TEST(Xyz, ALeftHandedCellKeepsUnwrappedPositionsAndIsNotMirrored) {
  const auto read = read_text(
      one_particle(R"(Lattice="8 0 0 0 9 0 1 2 -10" Properties=pos:R:3:image:I:3)", "1 2 3 0 0 1"));
  EXPECT_EQ(read.box, (Box{8, 9, 10, 0, -1, -2}));
  EXPECT_EQ(read.positions[0] + read.images[0].z * read.box->edge(2), (Vec3d{2, 4, -7}));
}

TEST(Xyz, BadInputIsRefusedWithItsLineAndCause) {
  const std::string with = "Properties=species:S:1:pos:R:3:";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "empty"},
      {"A title\n" + one_particle(""), "XYZ needs the number of particles on its first line"},
      {"-1\n\n", ":1: expected a number of particles"},
      {std::string("\xFF\xFE"
                   "1\0\n\0",
                   6),
       "UTF-16"},
      {"1\n", ":1: the file ends after 0 of the 1"},
      {"3\n\nA 0 0 0\n", ":3: the file ends after 1 of the 3"},
      {"2\n\nA 0 0 0\nA 1 1", ":4: expected 4 columns"},
      {one_particle("") + "A 1 1 1\n", ":4: expected a number of particles"},
      {one_particle("") + "1 1 1 1\n", "more rows than"},
      {gzipped(clean).substr(0, 40), "cut short"},
      {one_particle("", "A 0 nan 0"), ":3: column 3 is \"nan\""},
      {one_particle("", "A 0 0 -inf"), ":3: column 4"},
      {one_particle("", "A 1e999 0 0"), ":3: column 2"},
      {one_particle("", "A 1,5 0 0"), "\"1,5\""},
      {one_particle("", "\xC5 0 0 0"), "not UTF-8"},
      {one_particle("Lattice=8 0 0 0 8 0 0 0 8"), ":2: Lattice is"},
      {one_particle("Lattice=\"8 0 0 0 8 0 0 0 8"), ":2: Lattice is"},
      {one_particle("Lattice=\"8 0 0 16 0 0 0 0 8\""), ":2: the box has zero volume"},
      {one_particle(lattice + " Lattice=\"1 1 1\""), "given twice"},
      {one_particle(lattice + " pbc=T T F"), ":2: pbc is"},
      {one_particle("Properties=species:S:1"), "has no pos"},
      {one_particle("Properties=species:S:1:pos:R:2"), "must have 3"},
      {one_particle(with + "extra:R:-1"), "a count after \"extra\""},
      {one_particle(with + "mass:R:1"), ":3: expected 5 columns"},
      {one_particle(with + "mass:R:1", "A 0 0 0 0"), "positive mass"},
      {one_particle(with + "image:I:3", "A 0 0 0 0 0 4294967296"), "32 bits"},
      {"2\n" + with + "id:I:1\nA 0 0 0 5\nA 1 1 1 5\n", ":4: duplicate id 5, which line 3"},
      {one_particle("warpstep_version=2"), "newer"},
      {one_particle("ioformat=3 numTypes=1"), "RUMD"},
  };
  for (const auto& [text, cause] : cases) EXPECT_TRUE(bytes_refused(text, cause)) << text;
  EXPECT_TRUE(refused(ScratchFile().path(), "No such file"));
  EXPECT_TRUE(refused(testing::TempDir(), "directory"));
}

TEST(Xyz, InputPastALimitIsRefusedAndACountAloneTakesNoMemory) {
  EXPECT_TRUE(bytes_refused("1000000000000\n\n", "limit of 2147483647"));
  EXPECT_TRUE(bytes_refused("2000000000\n\nA 0 0 0\n", "ends after 1 of the 2000000000"));

  EXPECT_EQ(read_text(one_particle(std::string(1 << 20, '['))).size(), 1U);
  EXPECT_TRUE(bytes_refused(one_particle(std::string((1 << 20) + 1, '[')), ":2: the line is long"));

  std::string rows;
  for (int type = 0; type < 1024; ++type) rows += std::to_string(type) + " 0 0 0\n";
  EXPECT_EQ(read_text("1024\n\n" + rows).type_names.size(), 1024U);
  EXPECT_TRUE(bytes_refused("1025\n\n" + rows + "B 0 0 0\n", ":1027: \"B\" is one type more"));
}

TEST(Xyz, AnyTypeNameSurvivesWriting) {
  Configuration written = two_particles();
  written.type_names = {"big \"one\"\n", "X", "50%20 \\ σ='"};
  const ScratchFile file;
  XyzWriter(file.path()).append(written);
  const Frame frame = read_start(file.path());
  EXPECT_TRUE(same(frame.configuration, written));
  EXPECT_EQ(frame.warnings, Names{});
}

TEST(Xyz, TypesThatAseSavedAsXAreRecovered) {
  const auto read = read_text(
      "2\nProperties=species:S:1:pos:R:3:type:I:1 warpstep_types=\"big small\"\n"
      "X 0 0 0 1\nX 1 1 1 0\n");
  EXPECT_EQ(read.type_names, (Names{"big", "small"}));
  EXPECT_EQ(read.types, (Types{1, 0}));
}

}  // namespace
}  // namespace warpstep::io
