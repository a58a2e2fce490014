#include "io/gsd_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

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

template <class Doubles, class Floats>
void write_reals(gsd::ContainerWriter& file, gsd::RealChunk names, const Floats& floats,
                 const Doubles& doubles, GsdWriter::Precision precision) {
  file.write(chunk_of<float>(names.single, floats));
  if (precision == GsdWriter::Precision::exact ||
      !std::ranges::all_of(doubles, [](auto value) { return fits_float(value); })) {
    file.write(chunk_of<double>(names.exact, doubles));
  }
}

template <class T>
void write_scalar(gsd::ContainerWriter& file, const char* name, T value) {
  file.write(chunk_of<T>(name, std::array{value}));
}

void write_type_names(gsd::ContainerWriter& file, const std::vector<std::string>& names) {
  if (names.empty()) return;
  std::size_t width = 0;
  for (const std::string& name : names) width = std::max(width, name.size() + 1);
  std::string table;
  for (const std::string& name : names) table += name + std::string(width - name.size(), '\0');
  gsd::Chunk chunk = chunk_of<std::int8_t>("particles/types", table);
  chunk.columns = static_cast<std::uint32_t>(width);
  file.write(chunk);
}

/// A copy with every particle inside the periodic faces, or nothing if all are there already.
std::optional<Configuration> wrapped(const Configuration& configuration, const std::string& file) {
  // One that only rounding puts outside stays where it is, and so keeps its bits.
  constexpr double reach = 0.5 + 1e-12;
  const Box& box = *configuration.box;
  std::optional<Configuration> copy;
  for (std::size_t id = 0; id < configuration.size(); ++id) {
    const Vec3d fractions = box.to_fractions(configuration.positions[id]);
    for (int axis = 0; axis < box.dimensions; ++axis) {
      if (!box.periodic[axis] || std::abs(fractions[axis]) <= reach) continue;
      if (!copy) copy.emplace(configuration).images.resize(configuration.size());
      const double crossings = std::round(fractions[axis]);
      const double image = copy->images[id][axis] + crossings;
      if (!(std::abs(image) <= std::numeric_limits<std::int32_t>::max())) {
        throw RunError(fmt::format("{}: particle {} is {} boxes away, more than GSD can count.",
                                   file, id, image));
      }
      copy->images[id][axis] = static_cast<std::int32_t>(image);
      copy->positions[id] = copy->positions[id] - crossings * box.edge(axis);
    }
  }
  return copy;
}

}  // namespace

GsdWriter::GsdWriter(const std::filesystem::path& path, Precision precision)
    : file_(path, "hoomd", {.minor = 4, .major = 1}), precision_(precision) {}

void GsdWriter::append(const Configuration& configuration, std::span<const gsd::Chunk> extra) {
  const std::string name = file_.path().string();
  if (!configuration.box || !(configuration.box->volume() > 0)) {
    throw RunError(fmt::format("{}: a GSD frame needs a box with a volume.", name));
  }
  const auto inside = wrapped(configuration, name);

  write_scalar(file_, "configuration/step", static_cast<std::uint64_t>(configuration.step));
  write_scalar(file_, "warpstep/version", gsd::extension_version);
  write_box(*configuration.box);
  write_scalar(file_, "particles/N", static_cast<std::uint32_t>(configuration.size()));
  write_type_names(file_, configuration.type_names);
  if (configuration.size() > 0) write_particles(inside ? *inside : configuration);
  for (const gsd::Chunk& chunk : extra) file_.write(chunk);
  file_.end_frame();
}

void GsdWriter::write_box(const Box& box) {
  write_scalar(file_, "configuration/dimensions", static_cast<std::uint8_t>(box.dimensions));
  write_reals(file_, gsd::box_chunk, gsd::narrow(box),
              std::array{box.lx, box.ly, box.lz, box.xy, box.xz, box.yz}, precision_);
  file_.write(chunk_of<std::uint8_t>("warpstep/periodic", box.periodic));
}

void GsdWriter::write_particles(const Configuration& configuration) {
  const auto& types = configuration.types;
  const auto& masses = configuration.masses;
  const auto& positions = configuration.positions;
  const auto& velocities = configuration.velocities;
  const auto& images = configuration.images;
  const std::size_t count = configuration.size();

  write_reals(file_, gsd::position_chunk, gsd::narrow_inside(positions, *configuration.box),
              positions, precision_);

  // Types and masses seldom change, so they are left out where the first frame's hold. What the
  // first frame has and this one lacks is written as the schema's default.
  if (types != first_.types) file_.write(chunk_of<std::uint32_t>("particles/typeid", types));
  if (masses.empty() && !first_.masses.empty()) {
    file_.write(chunk_of<float>(gsd::mass_chunk.single, std::vector<float>(count, 1)));
  } else if (masses != first_.masses) {
    write_reals(file_, gsd::mass_chunk, narrow_all(masses), masses, precision_);
  }
  if (!velocities.empty()) {
    write_reals(file_, gsd::velocity_chunk, narrow_all(velocities), velocities, precision_);
  } else if (first_.has_velocities) {
    file_.write(chunk_of<float>(gsd::velocity_chunk.single, std::vector<Vec3<float>>(count)));
  }
  if (!images.empty()) {
    file_.write(chunk_of<std::int32_t>("particles/image", images));
  } else if (first_.has_images) {
    file_.write(chunk_of<std::int32_t>("particles/image", std::vector<Vec3i>(count)));
  }

  if (file_.frames() == 0) first_ = {types, masses, !velocities.empty(), !images.empty()};
}

}  // namespace warpstep::io
