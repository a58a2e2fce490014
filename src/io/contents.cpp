#include "io/contents.hpp"

#include <utility>

#include "io/body_file.hpp"
#include "io/gravity_gsd.hpp"
#include "io/gsd_reader.hpp"
#include "io/xyz_reader.hpp"

namespace warpstep::io {
namespace {

void describe_frame(Frame frame, Contents& contents) {
  contents.particles = std::ssize(frame.configuration.positions);
  contents.types = std::move(frame.configuration.type_names);
  contents.box = frame.configuration.box;
  contents.warnings = std::move(frame.warnings);
}

void describe_gsd(const gsd::ContainerReader& file, Contents& contents) {
  contents.frames = static_cast<std::int64_t>(file.frames());
  if (file.frames() == 0) return;

  describe_frame(read_gsd_frame(file, 0, ZeroMass::allowed), contents);
  contents.bonds = count_in_gsd_frame(file, 0, "bonds");
  contents.angles = count_in_gsd_frame(file, 0, "angles");
  contents.dihedrals = count_in_gsd_frame(file, 0, "dihedrals");
  contents.systems = count_systems(file);
}

void describe_bodies(BodyFile file, Contents& contents) {
  contents.frames = 1;
  contents.particles = std::ssize(file.systems.bodies.masses);
  contents.systems = file.names_systems ? std::ssize(file.systems.labels) : 0;
  for (const Column& column : file.columns) {
    contents.columns.emplace_back(column.used() ? column.meaning() : "-");
  }
  contents.warnings = std::move(file.warnings);
}

}  // namespace

Contents read_contents(const std::filesystem::path& path, const std::vector<std::string>& columns) {
  LineReader source(path);
  Contents contents;
  contents.format = detect_format(source);
  const bool is_xyz = contents.format == Format::xyz || contents.format == Format::extended_xyz;
  if (contents.format == Format::gsd && columns.empty()) {
    describe_gsd(gsd::ContainerReader(path), contents);
  } else if (is_xyz && columns.empty()) {
    while (auto frame = read_xyz_frame(source)) {
      if (++contents.frames == 1) describe_frame(*std::move(frame), contents);
    }
  } else {
    describe_bodies(read_bodies(source, {.columns = columns}), contents);
  }
  return contents;
}

}  // namespace warpstep::io
