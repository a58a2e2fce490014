#include <sys/resource.h>

#include <cmath>
#include <csignal>
#include <cstring>
#include <limits>

#include "io/gsd_reader.hpp"
#include "io/gsd_writer.hpp"
#include "io/support.hpp"

namespace warpstep::io {
namespace {

using Precision = GsdWriter::Precision;

/// A chunk that owns its values.
struct Table {
  template <class T>
  static Table of(const char* name, const std::vector<T>& values, std::uint32_t columns = 1) {
    const auto bytes = std::as_bytes(std::span(values));
    return {name, gsd::type_of<T>(), columns, {bytes.begin(), bytes.end()}};
  }
  std::string name;
  gsd::Type type;
  std::uint32_t columns;
  std::vector<std::byte> bytes;
};

Table count(std::uint32_t particles) {
  return Table::of<std::uint32_t>("particles/N", {particles});
}

/// A file as another program might write it.
std::string foreign(const std::vector<std::vector<Table>>& frames, const char* schema = "hoomd") {
  const ScratchFile file;
  gsd::ContainerWriter writer(file.path(), schema, {.minor = 4, .major = 1});
  for (const auto& tables : frames) {
    for (const Table& table : tables) {
      writer.write({table.name, table.type, table.columns, table.bytes});
    }
    writer.end_frame();
  }
  return file.bytes();
}

std::string written(const Configuration& configuration, Precision precision) {
  const ScratchFile file;
  GsdWriter(file.path(), precision).append(configuration);
  return file.bytes();
}

TEST(Gsd, MissingChunksTakeTheSchemasDefaults) {
  const Configuration read = read_bytes(foreign({{count(1)}})).configuration;
  EXPECT_EQ(read.box, (Box{1, 1, 1}));
  EXPECT_EQ(read.type_names, std::vector<std::string>{"A"});
  EXPECT_EQ(read.positions, (std::vector<Vec3d>{{0, 0, 0}}));
  EXPECT_TRUE(read.velocities.empty());
}

TEST(Gsd, TheFirstFrameFillsInOnlyForAsManyParticles) {
  const std::vector first = {count(1), Table::of<float>("particles/mass", {3}),
                             Table::of<float>("configuration/box", {2, 4, 8, 0.5, 0.25, -1})};
  const auto second = Table::of<float>("particles/mass", {5});
  const auto inherits = read_bytes(foreign({first, {second}, {count(1)}})).configuration;
  EXPECT_EQ(inherits.masses, std::vector<double>{3});
  const auto grown = read_bytes(foreign({first, {count(2)}})).configuration;
  EXPECT_TRUE(grown.masses.empty());
  EXPECT_EQ(grown.box, (Box{2, 4, 8, 2, 2, -8}));
}

TEST(Gsd, TwoDimensionsMayHaveAnyThirdLength) {
  for (const float lz : {0.F, 1.F}) {
    const auto bytes = foreign({{Table::of<std::uint8_t>("configuration/dimensions", {2}),
                                 Table::of<float>("configuration/box", {3, 4, lz, 0, 0, 0})}});
    EXPECT_EQ(read_bytes(bytes).configuration.box->volume(), 12);
  }
}

TEST(Gsd, DoublesInTheSchemasOwnChunksKeepTheirDigits) {
  const auto bytes = foreign({{count(1), Table::of<double>("particles/position", {0.1, 0, 0}, 3)}});
  EXPECT_EQ(read_bytes(bytes).configuration.positions[0].x, 0.1);
}

TEST(Gsd, WhatARunCannotCarryIsSaidOnceAndDefaultsAreNot) {
  const Frame frame = read_bytes(foreign(
      {{count(1), Table::of<std::uint32_t>("impropers/N", {4}),
        Table::of<float>("particles/charge", {-1}), Table::of<float>("particles/angmom", {0})},
       {count(1)}}));
  ASSERT_EQ(frame.warnings.size(), 1U);
  EXPECT_TRUE(contains(frame.warnings[0], "not used: 4 impropers, charges."));
}

TEST(Gsd, ALinkToAMissingParticleOrToItselfIsRefused) {
  const auto bond = [](std::uint32_t a, std::uint32_t b) {
    return foreign({{count(2), Table::of<std::uint32_t>("bonds/N", {1}),
                     Table::of<std::uint32_t>("bonds/group", {a, b}, 2)}});
  };
  EXPECT_EQ(read_bytes(bond(1, 0)).configuration.topology.bonds.size(), 1U);
  EXPECT_TRUE(bytes_refused(bond(0, 2), "bond 0 joins particle 2, which is missing"));
  EXPECT_TRUE(bytes_refused(bond(1, 1), "bond 0 joins particle 1 to itself"));
}

TEST(Gsd, WhatDoesNotChangeIsStoredInTheFirstFrameAlone) {
  Configuration particles = two_particles();
  particles.diameters = {0.7, 1.3};
  particles.topology.bonds = {.type_names = {"b"}, .types = {0}, .members = {{0, 1}}};
  const ScratchFile file;
  GsdWriter writer(file.path(), Precision::exact);
  writer.append(particles);
  writer.append(particles);
  const gsd::ContainerReader container(file.path());
  for (const char* name : {"particles/types", "particles/typeid", "particles/mass",
                           "particles/diameter", "bonds/types", "bonds/group"}) {
    EXPECT_NE(container.find(0, name), nullptr) << name;
    EXPECT_EQ(container.find(1, name), nullptr) << name;
  }

  particles.topology.bonds.types.clear();
  particles.topology.bonds.members.clear();
  particles.diameters = {1.3, 0.7};
  writer.append(particles);
  EXPECT_TRUE(same(read_start(file.path()).configuration, particles));
}

TEST(Gsd, BadValuesAreRefusedByName) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<std::pair<Table, const char*>> cases = {
      {Table::of<float>("particles/position", {0, nan, 0}, 3), "position of particle 0"},
      {Table::of<float>("particles/position", {0, 0, 0, 1, 1, 1}, 3), "is 2 by 3, and should be 1"},
      {Table::of<float>("particles/mass", {0}), "mass of particle 0"},
      {Table::of<std::uint32_t>("particles/typeid", {1}), "type id 1"},
      {Table::of<std::int32_t>("particles/typeid", {-1}), "out of range"},
      {Table::of<float>("particles/typeid", {0}), "whole numbers"},
      {Table::of<std::int8_t>("particles/types", {'A', 0, 'A', 0}, 2), "two types"},
      {Table::of("particles/types", std::vector<std::int8_t>(1025, 'A')), "limit of 1024"},
      {Table::of<float>("configuration/box", {0, 1, 1, 0, 0, 0}), "no volume"},
      {Table::of<std::uint8_t>("configuration/dimensions", {4}), "2 or 3"},
      {Table::of<std::uint64_t>("configuration/step", {~0ULL}), "out of range"},
      {Table::of<std::uint32_t>("warpstep/version", {2}), "newer"},
  };
  for (const auto& [table, cause] : cases) {
    EXPECT_TRUE(bytes_refused(foreign({{count(1), table}}), cause));
  }
  EXPECT_TRUE(bytes_refused(foreign({}), "no frames"));
  EXPECT_TRUE(bytes_refused(foreign({{count(1)}}, "other"), "schema is \"other\""));
  EXPECT_TRUE(bytes_refused(foreign({{count(2'000'000'000)}}), "too small"));
  EXPECT_TRUE(bytes_refused(foreign({{count(4'000'000'000)}}), "limit of 2147483647"));
}

TEST(Gsd, AFileCutAnywhereIsRefusedOrWhole) {
  const std::string whole = written(two_particles(), Precision::exact);
  const ScratchFile file;
  for (std::size_t size = gsd::magic.size(); size < whole.size(); size += 3) {
    file.assign(whole.substr(0, size));
    if (refused(file.path(), "truncated")) continue;
    EXPECT_TRUE(same(read_start(file.path()).configuration, two_particles())) << size;
  }
}

TEST(Gsd, AnyDamagedByteGivesAnInputErrorOrAValidFrame) {
  const std::string whole = written(two_particles(), Precision::exact);
  const ScratchFile file;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(~damaged[at]);
    file.assign(damaged);
    if (refused(file.path(), "")) continue;
    const Configuration read = read_start(file.path()).configuration;
    EXPECT_LE(read.size(), 2U) << at;
    EXPECT_EQ(read.types.size(), read.size()) << at;
  }
}

TEST(Gsd, AFrameShowsOnlyWhenItsHeaderIsWritten) {
  const ScratchFile file;
  const ScratchFile interrupted;
  GsdWriter writer(file.path());
  Configuration configuration = two_particles();
  const std::array value = {1};
  for (std::uint64_t frame = 0; frame < 40; ++frame) {
    const std::string before = file.bytes();
    configuration.step = static_cast<std::int64_t>(frame);
    const std::string name = "warpstep/state/" + std::to_string(frame / 3);
    writer.append(configuration, std::array{gsd::chunk_of<int>(name, value)});
    EXPECT_EQ(read_start(file.path()).configuration.step, configuration.step);

    constexpr std::size_t header = sizeof(gsd::Header);
    interrupted.assign(file.bytes().replace(0, header, before, 0, header));
    EXPECT_EQ(gsd::ContainerReader(interrupted.path()).frames(), frame);
  }
  EXPECT_EQ(read_gsd_frame(gsd::ContainerReader(file.path()), 17).configuration.step, 17);
}

TEST(Gsd, AFailedWriteNamesItsCauseAndKeepsEarlierFrames) {
  const ScratchFile file;
  GsdWriter writer(file.path(), Precision::exact);
  writer.append(two_particles());

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight = {file.bytes().size() + 100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  std::string message;
  try {
    writer.append(two_particles());
  } catch (const RunError& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(contains(message, "cannot write: File too large"));
  EXPECT_TRUE(same(read_start(file.path()).configuration, two_particles()));
  EXPECT_THROW(GsdWriter(file.path() / "no folder"), RunError);
}

TEST(Gsd, ExtraChunksKeepTheirTypeAndShape) {
  const std::vector<Vec3<std::int64_t>> fractions = {{1, -2, std::int64_t{1} << 62}, {4, 5, 6}};
  const ScratchFile file;
  GsdWriter(file.path())
      .append(two_particles(), std::array{gsd::chunk_of<std::int64_t>("state", fractions)});
  const gsd::ContainerReader reader(file.path());
  const gsd::Entry* entry = reader.find(0, "state");
  ASSERT_NE(entry, nullptr);
  EXPECT_EQ(entry->columns, 3U);
  EXPECT_EQ(reader.read<std::int64_t>(*entry),
            (std::vector<std::int64_t>{1, -2, std::int64_t{1} << 62, 4, 5, 6}));
}

TEST(Gsd, ABlankChunkIsZerosUntilItIsFilledIn) {
  const std::array<std::int64_t, 2> values = {7, -8};
  gsd::Chunk blank = gsd::chunk_of<std::int64_t>("blank", std::span(values).first(0));
  blank.blank = 3 * sizeof(std::int64_t);
  const ScratchFile file;
  GsdWriter(file.path())
      .append(two_particles(), std::array{blank, gsd::chunk_of<std::int64_t>("next", values)});
  const std::uint64_t location = gsd::ContainerReader(file.path()).find(0, "blank")->location;
  OutputFile(file.path(), Existing::keep).overwrite(location, std::as_bytes(std::span(values)));

  const gsd::ContainerReader reader(file.path());
  EXPECT_EQ(reader.read<std::int64_t>(*reader.find(0, "blank")),
            (std::vector<std::int64_t>{7, -8, 0}));
  EXPECT_EQ(reader.read<std::int64_t>(*reader.find(0, "next")), (std::vector<std::int64_t>{7, -8}));
}

TEST(Gsd, ALaterFrameInheritsNothingThatItLacks) {
  Configuration later = two_particles();
  later.masses.clear();
  later.velocities.clear();
  later.images.clear();
  later.types = {0, 0};
  const ScratchFile file;
  GsdWriter writer(file.path(), Precision::exact);
  writer.append(two_particles());
  writer.append(later);

  later.masses = {1, 1};
  later.velocities.resize(2);
  later.images.resize(2);
  EXPECT_TRUE(same(read_start(file.path()).configuration, later));
}

TEST(Gsd, AnEditOfTheFloatsWinsOverOurDoubles) {
  const ScratchFile file(written(two_particles(), Precision::exact));
  const auto location = gsd::ContainerReader(file.path()).find(0, "particles/position")->location;
  std::string bytes = file.bytes();
  const float edited = 2.5;
  std::memcpy(bytes.data() + location, &edited, sizeof edited);

  const Frame frame = read_bytes(bytes);
  EXPECT_EQ(frame.configuration.positions[0].x, 2.5);
  EXPECT_EQ(frame.configuration.velocities, two_particles().velocities);
  ASSERT_EQ(frame.warnings.size(), 1U);
  EXPECT_TRUE(contains(frame.warnings[0], "particles/position was changed"));
}

TEST(Gsd, ValuesThatNoFloatHoldsSurviveSinglePrecision) {
  for (const double scale : {1e-60, 1e60}) {
    Configuration configuration = two_particles();
    configuration.box = configuration.box->scaled(scale);
    for (Vec3d& position : configuration.positions) position = scale * position;
    for (Vec3d& velocity : configuration.velocities) velocity = scale * velocity;
    for (double& mass : configuration.masses) mass *= scale;
    const Frame frame = read_bytes(written(configuration, Precision::single));
    EXPECT_TRUE(same(frame.configuration, configuration)) << scale;
  }
}

TEST(Gsd, AParticleOutsideIsWrappedAlongPeriodicAxesOnly) {
  Configuration configuration = two_particles();
  configuration.box = Box{8, 8, 8, 0, 0, 0, {true, false, true}};
  configuration.positions[0] = {81, 50, -5};
  const Configuration read = read_bytes(written(configuration, Precision::exact)).configuration;
  EXPECT_EQ(read.positions[0], (Vec3d{1, 50, 3}));
  EXPECT_EQ(read.images[0], (Vec3i{10, 0, 0}));
}

}  // namespace
}  // namespace warpstep::io
