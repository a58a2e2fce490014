#include "io/gsd_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "io/cell.hpp"
#include "io/gsd_schema.hpp"
#include "warpstep/error.hpp"

namespace warpstep::io {
namespace {

using gsd::chunk_of;
using gsd::narrow_all;

bool fits_float(double value) {
  using Limits = std::numeric_limits<float>;
  return value == 0 || (std::abs(value) >= Limits::min() && std::abs(value) <= Limits::max());
}

bool fits_float(Vec3d v) { return fits_float(v.x) && fits_float(v.y) && fits_float(v.z); }

template <class Doubles>
bool all_fit_float(const Doubles& doubles) {
  return std::ranges::all_of(doubles, [](auto value) { return fits_float(value); });
}

template <class Doubles, class Floats>
void write_reals(gsd::ContainerWriter& file, gsd::RealChunk names, const Floats& floats,
                 const Doubles& doubles, GsdWriter::Precision precision) {
  file.write(chunk_of<float>(names.single, floats));
  if (precision == GsdWriter::Precision::exact || !all_fit_float(doubles)) {
    file.write(chunk_of<double>(names.exact, doubles));
  }
}

template <class T>
void write_scalar(gsd::ContainerWriter& file, const char* name, T value) {
  file.write(chunk_of<T>(name, std::array{value}));
}

void write_names(gsd::ContainerWriter& file, std::string_view name,
                 const std::vector<std::string>& names, const std::vector<std::string>& first) {
  if (names.empty() || names == first) return;
  std::size_t width = 0;
  for (const std::string& each : names) width = std::max(width, each.size() + 1);
  std::string table;
  for (const std::string& each : names) table += each + std::string(width - each.size(), '\0');
  gsd::Chunk chunk = chunk_of<std::int8_t>(name, table);
  chunk.columns = static_cast<std::uint32_t>(width);
  file.write(chunk);
}

/// A column that seldom changes is left out where the first frame's holds. What the first frame has
/// and this one lacks is written as `usual`.
template <class T>
void write_if_changed(gsd::ContainerWriter& file, std::string_view name,
                      const std::vector<T>& values, const std::vector<T>& first, std::size_t count,
                      T usual) {
  if (values == first) return;
  file.write(chunk_of<T>(name, values.empty() ? std::vector<T>(count, usual) : values));
}

template <std::size_t Size>
void write_links(gsd::ContainerWriter& file, const std::string& group, const Links<Size>& links,
                 const Links<Size>& first, bool same_particles) {
  write_names(file, group + "/types", links.type_names, first.type_names);
  const bool inherited = links.members == first.members && links.types == first.types;
  if (inherited && (same_particles || links.size() == 0)) return;
  write_scalar(file, (group + "/N").c_str(), static_cast<std::uint32_t>(links.size()));
  if (links.size() == 0) return;
  file.write(chunk_of<std::uint32_t>(group + "/typeid", links.types));
  file.write(chunk_of<std::uint32_t>(group + "/group", links.members));
}

}  // namespace

GsdWriter::GsdWriter(const std::filesystem::path& path, Precision precision)
    : file_(path, "hoomd", {.minor = 4, .major = 1}), precision_(precision) {}

void GsdWriter::append(const Configuration& configuration, std::span<const gsd::Chunk> extra) {
  write_frame(configuration, {.configuration = {}, .warnings = {}, .has_images = true}, extra);
}

void GsdWriter::append(const Frame& frame, std::span<const gsd::Chunk> extra) {
  write_frame(frame.configuration, frame, extra);
}

void GsdWriter::write_frame(const Configuration& configuration, const Frame& about,
                            std::span<const gsd::Chunk> extra) {
  if (!configuration.box || !(configuration.box->volume() > 0)) {
    throw RunError(
        fmt::format("{}: a GSD frame needs a box with a volume.", file_.path().string()));
  }
  const auto inside = wrapped(configuration);
  const std::size_t count = configuration.size();
  const Configuration& first = first_.configuration;

  write_scalar(file_, "configuration/step", static_cast<std::uint64_t>(configuration.step));
  write_scalar(file_, "warpstep/version", gsd::extension_version);
  write_box(*configuration.box);
  write_scalar(file_, "particles/N", static_cast<std::uint32_t>(count));
  write_names(file_, "particles/types", configuration.type_names, first.type_names);
  if (count > 0) write_particles(inside ? *inside : configuration);
  if (inside && configuration.images.empty() && !about.has_images) {
    write_scalar(file_, gsd::uncounted_chunk, std::uint8_t{1});
  }
  const Topology& links = configuration.topology;
  const bool same_particles = count == first.types.size();
  write_links(file_, "bonds", links.bonds, first.topology.bonds, same_particles);
  write_links(file_, "angles", links.angles, first.topology.angles, same_particles);
  write_links(file_, "dihedrals", links.dihedrals, first.topology.dihedrals, same_particles);
  write_log(about, count);
  for (const gsd::Chunk& chunk : extra) file_.write(chunk);

  if (file_.frames() == 0) {
    first_has_velocities_ = !configuration.velocities.empty();
    first_has_images_ = inside || !configuration.images.empty();
    first_.ids = about.ids;
    first_.configuration = {.box = {},
                            .type_names = configuration.type_names,
                            .types = configuration.types,
                            .positions = {},
                            .images = {},
                            .velocities = {},
                            .masses = configuration.masses,
                            .diameters = configuration.diameters,
                            .molecules = configuration.molecules,
                            .bodies = configuration.bodies,
                            .topology = links};
  }
  file_.end_frame();
}

void GsdWriter::write_box(const Box& box) {
  write_scalar(file_, "configuration/dimensions", static_cast<std::uint8_t>(box.dimensions));
  write_reals(file_, gsd::box_chunk, gsd::narrow(box),
              std::array{box.lx, box.ly, box.lz, box.xy, box.xz, box.yz}, precision_);
  file_.write(chunk_of<std::uint8_t>("warpstep/periodic", box.periodic));
}

void GsdWriter::write_particles(const Configuration& configuration) {
  const Configuration& first = first_.configuration;
  const auto& positions = configuration.positions;
  const auto& velocities = configuration.velocities;
  const auto& images = configuration.images;
  const std::size_t count = configuration.size();

  write_reals(file_, gsd::position_chunk, gsd::narrow_inside(positions, *configuration.box),
              positions, precision_);
  write_if_changed(file_, "particles/typeid", configuration.types, first.types, count, 0U);
  write_if_changed(file_, "particles/body", configuration.bodies, first.bodies, count, -1);
  write_if_changed(file_, gsd::molecule_chunk, configuration.molecules, first.molecules, count, 0);
  for (const auto& [names, column] : {std::pair(gsd::mass_chunk, &Configuration::masses),
                                      std::pair(gsd::diameter_chunk, &Configuration::diameters)}) {
    const std::vector<double>& values = configuration.*column;
    if (values == first.*column) continue;
    if (values.empty()) {
      file_.write(chunk_of<float>(names.single, std::vector<float>(count, 1)));
    } else {
      write_reals(file_, names, narrow_all(values), values, precision_);
    }
  }
  if (!velocities.empty()) {
    write_reals(file_, gsd::velocity_chunk, narrow_all(velocities), velocities, precision_);
  } else if (first_has_velocities_) {
    file_.write(chunk_of<float>(gsd::velocity_chunk.single, std::vector<Vec3<float>>(count)));
  }
  if (!images.empty()) {
    file_.write(chunk_of<std::int32_t>("particles/image", images));
  } else if (first_has_images_) {
    file_.write(chunk_of<std::int32_t>("particles/image", std::vector<Vec3i>(count)));
  }

  const auto& forces = configuration.forces;
  if (forces.empty()) return;
  if (precision_ == Precision::exact || !all_fit_float(forces)) {
    file_.write(chunk_of<double>(gsd::force_chunk, forces));
  } else {
    file_.write(chunk_of<float>(gsd::force_chunk, narrow_all(forces)));
  }
}

void GsdWriter::write_log(const Frame& about, std::size_t count) {
  if (about.time) write_scalar(file_, gsd::time_chunk, *about.time);
  if (about.strain) write_scalar(file_, gsd::strain_chunk, *about.strain);
  if (!about.stage.empty()) file_.write(chunk_of<std::uint8_t>(gsd::stage_chunk, about.stage));
  if (const Vec3d centre = about.centre; centre != Vec3d{}) {
    file_.write(chunk_of<double>(gsd::centre_chunk, std::array{centre.x, centre.y, centre.z}));
  }
  for (const LogValue& entry : about.log) {
    const std::string name = "log/" + entry.name;
    if (!file_.has_written(name)) write_scalar(file_, name.c_str(), entry.value);
  }

  if (about.ids == first_.ids || count == 0) return;
  std::vector<std::int64_t> ids = about.ids;
  if (ids.empty()) {
    ids.resize(count);
    std::iota(ids.begin(), ids.end(), 0);
  }
  file_.write(chunk_of<std::int64_t>(gsd::id_chunk, ids));
}

}  // namespace warpstep::io
