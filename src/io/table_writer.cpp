#include "io/table_writer.hpp"

#include <algorithm>

#include "io/table_text.hpp"

namespace warpstep::io {
namespace {

char separator_of(Format format) { return format == Format::csv ? ',' : ' '; }

}  // namespace

TableWriter::TableWriter(const std::filesystem::path& path, Format format)
    : out_(path, separator_of(format)) {}

void TableWriter::append(const Frame& frame) {
  const Configuration& all = frame.configuration;
  if (!frame.ids.empty()) out_.put("id");
  out_.put("type", "x", "y", "z");
  if (!all.images.empty()) out_.put("ix", "iy", "iz");
  if (!all.velocities.empty()) out_.put("vx", "vy", "vz");
  if (!all.forces.empty()) out_.put("fx", "fy", "fz");
  if (!all.masses.empty()) out_.put("mass");
  if (!all.diameters.empty()) out_.put("diameter");
  if (!all.molecules.empty()) out_.put("molecule");
  if (!all.bodies.empty()) out_.put("body");
  out_.line();

  std::vector<std::string> names(all.type_names.size());
  std::ranges::transform(all.type_names, names.begin(), cell_of);
  for (std::size_t row = 0; row < all.size(); ++row) {
    out_.put_row(row, frame.ids);
    out_.put(names[all.types[row]]);
    out_.put_row(row, all.positions, all.images, all.velocities, all.forces, all.masses,
                 all.diameters, all.molecules, all.bodies);
    out_.line();
  }
  out_.flush();
}

void write_body_table(const std::filesystem::path& path, Format format, const BodyFile& file) {
  const Systems& systems = file.systems;
  const Bodies& bodies = systems.bodies;
  const bool timed = std::ranges::any_of(systems.times, [](double time) { return time != 0; });
  TextOutput out(path, separator_of(format));
  if (file.names_systems) out.put("system");
  out.put("id", "mass", "x", "y", "z", "vx", "vy", "vz");
  if (!bodies.radii.empty()) out.put("radius");
  timed ? out.line("time") : out.line();

  for (std::size_t row = 0; row < bodies.size(); ++row) {
    const std::size_t body = systems.body_in_row.empty() ? row : systems.body_in_row[row];
    const std::size_t system = systems.system_of(body);
    if (file.names_systems) out.put(cell_of(systems.labels[system]));
    out.put_row(body, systems.ids, bodies.masses, bodies.positions, bodies.velocities,
                bodies.radii);
    timed ? out.line(systems.times[system]) : out.line();
  }
  out.flush();
}

}  // namespace warpstep::io
