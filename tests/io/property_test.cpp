#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <random>

#include "io/cell.hpp"
#include "io/gsd_writer.hpp"
#include "io/support.hpp"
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

 private:
  std::mt19937_64 engine_;
};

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
