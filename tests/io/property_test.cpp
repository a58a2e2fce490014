#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "io/cell.hpp"
#include "io/frame_writer.hpp"
#include "io/gsd_writer.hpp"
#include "io/support.hpp"
#include "io/text.hpp"
#include "io/xyz_writer.hpp"

namespace warpstep::io {
namespace {

class Draw {
 public:
  explicit Draw(std::uint64_t seed) : engine_(seed) {}

  double real(double low, double high) {
    return std::uniform_real_distribution(low, high)(engine_);
  }
  int below(int count) { return static_cast<int>(engine_() % count); }
  bool flip() { return below(2) == 0; }
  Vec3d vector() { return {real(-1, 1), real(-1, 1), real(-1, 1)}; }

  /// Often on a face or one step inside it.
  double fraction() {
    const std::array choices = {-0.5, std::nextafter(0.5, 0.0), -0.0, real(-0.5, 0.5)};
    return choices[below(4)];
  }

  Box box(double scale) {
    Box box{real(1, 3), real(1, 3), real(1, 3)};
    if (flip()) box = {box.lx, box.ly, box.lz, real(-1, 1), real(-1, 1), real(-1, 1)};
    box.periodic = {below(4) > 0, below(4) > 0, below(4) > 0};
    box.dimensions = below(4) > 0 ? 3 : 2;
    return box.scaled(scale);
  }

  Configuration configuration() {
    const double scale = std::pow(10.0, real(-12, 12));
    Configuration result;
    result.step = static_cast<std::int64_t>(engine_() >> 1);
    result.box = box(scale);
    result.type_names = {"10", "2", "a b", "X"};
    const bool full = flip();
    for (int count = below(40); count > 0; --count) {
      result.types.push_back(below(4));
      result.positions.push_back(result.box->to_position({fraction(), fraction(), fraction()}));
      if (!full) continue;
      result.images.push_back({below(9) - 4, below(9) - 4, below(9) - 4});
      result.velocities.push_back(scale * vector());
      result.masses.push_back(scale * real(0.5, 2));
    }
    return result;
  }

  /// With all that any format holds, every type in use, and the first rows in the order of types.
  Frame frame() {
    Frame frame{.configuration = {}, .warnings = {}, .time = real(0, 9), .strain = real(-9, 9)};
    frame.stage = "cool, \"slowly\"#2";
    frame.log = {{.name = "md/energy", .value = real(-9, 9)}};
    Configuration& all = frame.configuration;
    all.step = below(1000);
    all.box = box(10);
    all.box->dimensions = 3;
    all.type_names = {"=A1", "a,b", "say \"σ\"", "-x #1"};
    const bool linked = flip();
    for (std::uint32_t row = 0, count = 4 + below(20); row < count; ++row) {
      frame.ids.push_back(3 * row + 1 + below(3));
      all.types.push_back(row % 4);
      all.positions.push_back(all.box->to_position(0.49 * vector()));
      all.images.push_back({below(9) - 4, below(9) - 4, below(9) - 4});
      all.velocities.push_back(vector());
      all.forces.push_back(vector());
      all.masses.push_back(linked ? 0.1 + row % 4 : real(0.5, 2));
      all.diameters.push_back(real(0.5, 2));
      all.molecules.push_back(below(5));
      all.bodies.push_back(static_cast<std::int32_t>(row % 3) - 1);
    }
    if (linked) Topology::for_each_kind(all.topology, [&](auto, auto& links) { link(links, all); });
    return frame;
  }

 private:
  template <std::size_t Size>
  void link(Links<Size>& links, const Configuration& all) {
    links.type_names = {"b b", "=1", "unused"};
    for (int count = 1 + below(9); count > 0; --count) {
      links.types.push_back(below(2));
      std::size_t row = below(99);
      for (std::uint32_t& member : links.members.emplace_back()) member = row++ % all.size();
    }
  }

  std::mt19937_64 engine_;
};

/// `frame` less what `left_out` says that `format` has no place for.
Frame carried(Frame frame, Format format) {
  Configuration& all = frame.configuration;
  for (const std::string& name : left_out(frame, format)) {
    if (name.ends_with(" bonds")) all.topology = {};
    if (name == "the box") all.box.reset();
    if (name == "the step") all.step = 0;
    if (name.starts_with("the types' names")) all.type_names = {"1", "2", "3", "4"};
    if (name == "ids") frame.ids.clear();
    if (name == "images") all.images.clear();
    if (name == "velocities") all.velocities.clear();
    if (name == "masses") all.masses.clear();
    if (name == "diameters") all.diameters.clear();
    if (name == "molecules") all.molecules.clear();
    if (name == "bodies") all.bodies.clear();
    if (name == "forces") all.forces.clear();
    if (name == "the time") frame.time.reset();
    if (name == "the strain") frame.strain.reset();
    if (name == "the stage's name") frame.stage.clear();
    if (name == "md/energy") frame.log.clear();
  }
  return frame;
}

/// LAMMPS stores a box as bounds and a sphere's mass as a density, which costs a rounding.
void forgive_rounding(Configuration& read, const Configuration& written) {
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3d error = read.box->edge(axis) - written.box->edge(axis);
    RC_ASSERT(dot(error, error) < 1e-26);
  }
  RC_ASSERT(read.box->periodic == written.box->periodic);
  for (std::size_t row = 0; row < written.size(); ++row) {
    RC_ASSERT(std::abs(read.masses.at(row) / written.masses[row] - 1) < 1e-15);
  }
  read.box = written.box;
  read.masses = written.masses;
}

constexpr std::array written_formats = {Format::gsd,         Format::xyz,   Format::extended_xyz,
                                        Format::lammps_data, Format::table, Format::lammps_dump,
                                        Format::csv};

RC_GTEST_PROP(RoundTrip, AFormatGivesBackAllThatItIsNotSaidToLeaveOut, (std::uint64_t seed)) {
  Draw draw(seed);
  const Frame frame = draw.frame();
  for (const Format format : written_formats) {
    const ScratchFile file;
    const auto writer = open_writer(file.path(), format, {.exact = true, .first_id = 1});
    if (!holds_one_frame(format)) writer->append(draw.frame());
    writer->append(frame);

    Frame read = read_start(file.path());
    const Frame expected = carried(frame, format);
    if (format == Format::lammps_data || format == Format::lammps_dump) {
      forgive_rounding(read.configuration, expected.configuration);
    }
    // GSD keeps the first frame's names of link types.
    if (expected.configuration.topology.empty() && read.configuration.topology.empty()) {
      read.configuration.topology = {};
    }
    RC_LOG() << name_of(format) << ": "
             << same(read.configuration, expected.configuration).message();
    RC_ASSERT(static_cast<bool>(same(read.configuration, expected.configuration)));
    RC_ASSERT(read.ids == expected.ids && read.centre == Vec3d{} && read.log == expected.log);
    RC_ASSERT(read.time == expected.time && read.strain == expected.strain);
    RC_ASSERT(read.stage == expected.stage && read.warnings.empty());
  }
}

RC_GTEST_PROP(Damage, TextCutInItsLastFrameGivesTheFramesBeforeAndAWarning, (std::uint64_t seed)) {
  Draw draw(seed);
  for (const Format format : {Format::xyz, Format::extended_xyz, Format::lammps_dump}) {
    const ScratchFile file;
    const auto writer = open_writer(file.path(), format);
    writer->append(draw.frame());
    const std::size_t first = file.bytes().size();
    const Configuration before = read_start(file.path()).configuration;
    writer->append(draw.frame());
    const std::string text = file.bytes();
    // A cut in the very last word cannot be told from a file without a last line end.
    const std::size_t last_word = text.rfind(' ');
    file.assign(text.substr(0, first + 1 + draw.below(static_cast<int>(last_word - first))));

    const Frame read = read_start(file.path());
    RC_ASSERT(static_cast<bool>(same(read.configuration, before)));
    RC_ASSERT(read.warnings.size() == 1U);
    Trajectory skipping(file.path());
    RC_ASSERT(skipping.skip());
    RC_ASSERT(!skipping.skip());
  }
}

RC_GTEST_PROP(Damage, AnyEditedTextGivesAnInputErrorOrAValidFrame, (std::uint64_t seed)) {
  Draw draw(seed);
  for (const Format format : {Format::lammps_data, Format::lammps_dump, Format::csv}) {
    const ScratchFile file;
    open_writer(file.path(), format)->append(draw.frame());
    std::string text = file.bytes();
    constexpr std::string_view letters = "\"#,;: \n\r-+.e0129X";
    for (int edits = 1 + draw.below(3); edits > 0; --edits) {
      text.replace(draw.below(draw.flip() ? 300 : static_cast<int>(text.size())), draw.below(3), 1,
                   letters[draw.below(letters.size())]);
    }
    file.assign(text);
    if (refused(file.path(), "")) continue;
    const Configuration read = read_start(file.path()).configuration;
    RC_ASSERT(read.types.size() == read.size());
    RC_ASSERT(read.velocities.empty() || read.velocities.size() == read.size());
  }
}

RC_GTEST_PROP(Text, DecimalsAreRoundedAsTheCLibraryDoes, (std::uint64_t seed)) {
  Draw draw(seed);
  for (int trial = 0; trial < 100; ++trial) {
    std::string word;
    for (int digits = 1 + draw.below(18); digits > 0; --digits)
      word += "0123456789"[draw.below(10)];
    if (draw.below(8) > 0) word.insert(draw.below(static_cast<int>(word.size()) + 1), 1, '.');
    if (draw.flip()) word.insert(0, 1, '-');
    RC_ASSERT(real_or_nan(word) == std::strtod(word.c_str(), nullptr));
  }
}

RC_GTEST_PROP(Text, ALineOfAnyLengthIsSplitAtItsBlanks, (std::uint64_t seed)) {
  Draw draw(seed);
  std::string line;
  for (int count = draw.below(1000); count > 0; --count) line += "ab \t"[draw.below(4)];
  std::vector<std::string_view> words;
  split(line, words);
  RC_ASSERT(words == split(line, blanks));
}

RC_GTEST_PROP(RoundTrip, XyzGivesBackEveryBit, (std::uint64_t seed)) {
  Draw draw(seed);
  const ScratchFile file;
  XyzWriter writer(file.path());
  writer.append(draw.configuration());
  const Configuration last = draw.configuration();
  writer.append(last);
  RC_ASSERT(static_cast<bool>(same(read_start(file.path()).configuration, last)));
}

RC_GTEST_PROP(RoundTrip, ExactGsdGivesBackEveryBit, (std::uint64_t seed)) {
  const Configuration configuration = Draw(seed).configuration();
  const ScratchFile file;
  GsdWriter writer(file.path(), GsdWriter::Precision::exact);
  writer.append(configuration);
  writer.append(configuration);
  const Frame frame = read_start(file.path());
  RC_ASSERT(static_cast<bool>(same(frame.configuration, configuration)));
  RC_ASSERT(frame.warnings.empty());
}

RC_GTEST_PROP(RoundTrip, SingleGsdStaysCloseAndInsideTheBox, (std::uint64_t seed)) {
  const Configuration configuration = Draw(seed).configuration();
  const ScratchFile file;
  GsdWriter(file.path()).append(configuration);
  const Configuration read = read_start(file.path()).configuration;
  RC_ASSERT(read.images == configuration.images);
  for (std::size_t id = 0; id < configuration.size(); ++id) {
    const Vec3d fractions = read.box->to_fractions(read.positions[id]);
    const Vec3d error = read.positions[id] - configuration.positions[id];
    for (int axis = 0; axis < read.box->dimensions; ++axis) {
      RC_ASSERT(!read.box->periodic[axis] || std::abs(fractions[axis]) < 0.5);
      RC_ASSERT(std::abs(error[axis]) < 4e-6 * read.box->lx);
    }
  }
}

RC_GTEST_PROP(Cells, TurningKeepsFractionsSpeedsAndHandedness, (std::uint64_t seed)) {
  Draw draw(seed);
  const Cell cell = {draw.vector(), draw.vector(), draw.vector()};
  const double volume = dot(cross(cell[0], cell[1]), cell[2]);
  RC_PRE(std::abs(volume) > 0.01);
  const Vec3d fractions = draw.vector();
  Configuration configuration;
  configuration.positions = {fractions.x * cell[0] + fractions.y * cell[1] + fractions.z * cell[2]};
  configuration.velocities = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

  adopt_cell(cell, configuration);
  const Vec3d expected = {fractions.x, fractions.y, volume > 0 ? fractions.z : -fractions.z};
  const Vec3d error = configuration.box->to_fractions(configuration.positions[0]) - expected;
  RC_ASSERT(dot(error, error) < 1e-22);
  RC_ASSERT(std::abs(configuration.box->volume() - std::abs(volume)) < 1e-13);
  const auto& axes = configuration.velocities;
  RC_ASSERT(std::abs(dot(cross(axes[0], axes[1]), axes[2]) - 1) < 1e-13);
}

RC_GTEST_PROP(Damage, AnEditedXyzFileGivesAnInputErrorOrAValidFrame, (std::uint64_t seed)) {
  Draw draw(seed);
  const ScratchFile file;
  XyzWriter(file.path()).append(two_particles());
  std::string text = file.bytes();
  constexpr std::string_view letters = "\"'[{=:\\% \n\r-+.e0129X";
  for (int edits = 1 + draw.below(3); edits > 0; --edits) {
    text.replace(draw.below(static_cast<int>(text.size())), draw.below(3), 1,
                 letters[draw.below(letters.size())]);
  }
  file.assign(text);
  if (refused(file.path(), "")) return;
  const Configuration read = read_start(file.path()).configuration;
  RC_ASSERT(read.size() == 2U);
  RC_ASSERT(read.types[1] < read.type_names.size());
}

}  // namespace
}  // namespace warpstep::io
