#include "run/md/system.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "io/read.hpp"
#include "run/keys.hpp"
#include "run/md/box_keys.hpp"
#include "run/md/draws.hpp"

namespace warpstep::run {
namespace {

int read_dimensions(const Field& table, int fallback) {
  const Field field = table.get("dimensions", std::int64_t{fallback});
  if (field.real() != 2 && field.real() != 3) field.refuse("is neither 2 nor 3. Use one of them.");
  return static_cast<int>(field.real());
}

std::vector<std::string> read_type_names(const Field& field) {
  const std::vector<Field> items = field.items();
  if (items.empty()) field.refuse(R"(is empty. Name the types, like ["A", "B"].)");
  if (items.size() > max_types) {
    field.refuse(
        fmt::format("has {} types, and the limit is {}. Use fewer.", items.size(), max_types));
  }
  std::vector<std::string> names;
  for (const Field& item : items) {
    if (std::ranges::count(names, item.name()) > 0)
      item.refuse("comes twice. Name each type once.");
    names.push_back(item.name());
  }
  return names;
}

/// A list in the order of the types, a table by their names, or one value for them all.
std::vector<Field> for_each_type(const Field& field, const std::vector<std::string>& names) {
  std::vector<Field> items;
  if (field.is_table()) {
    field.allow(Words(names.begin(), names.end()));
    for (const std::string& name : names) {
      items.push_back(field.require(name, "Give a value for each type."));
    }
    return items;
  }
  items = field.is_list() ? field.items() : std::vector(names.size(), field);
  if (items.size() != names.size()) {
    field.refuse(fmt::format("has {} entries. Give one for each of system.types: {}.", items.size(),
                             fmt::join(names, ", ")));
  }
  return items;
}

std::vector<double> read_fractions(const Field& table, const std::vector<std::string>& names) {
  if (names.size() == 1 && !table.find("fractions")) return {1.0};
  const Field field = table.require("fractions", "Give each type's share, like [0.8, 0.2].");
  std::vector<double> fractions;
  for (const Field& item : for_each_type(field, names)) fractions.push_back(item.non_negative());
  // Loose enough for three times 0.333.
  if (const double sum = std::reduce(fractions.begin(), fractions.end());
      std::abs(sum - 1) > 2e-3) {
    field.refuse(fmt::format("adds up to {:g}. Make it add up to 1.", sum));
  }
  return fractions;
}

Lattice read_cells(const Field& table, const Field& name, double bytes_each) {
  Words names;
  for (const UnitCell& cell : unit_cells()) names.push_back(cell.name);
  Lattice lattice{.cell = &unit_cells()[name.choice(names)], .extent = {}};
  const int dimensions = lattice.cell->dimensions;
  if (read_dimensions(table, dimensions) != dimensions) {
    name.refuse(fmt::format(
        R"(has {} dimensions, unlike system.dimensions. Use "fcc", "bcc" or "sc" in 3, and "square" or "hexagonal" in 2.)",
        dimensions));
  }
  const Field cells = table.require("cells", "Say how many lie along each axis, like cells = 10.");
  const std::vector<Field> items = cells.is_list() ? cells.items() : std::vector(dimensions, cells);
  const bool flat = dimensions == 2 && items.size() == 3 && items[2].real() == 1;
  if (std::ssize(items) != dimensions && !flat) {
    cells.refuse(fmt::format("has {} entries. Give one number, or one for each of the {} axes.",
                             items.size(), dimensions));
  }
  for (int axis = 0; axis < dimensions; ++axis) lattice.cells[axis] = items[axis].count(1);
  check_size(lattice.size(), bytes_each, cells);
  return lattice;
}

System read_lattice(const Field& table, const Field& name, double bytes_each) {
  Lattice lattice = read_cells(table, name, bytes_each);
  const int dimensions = lattice.cell->dimensions;
  System system;
  const std::optional<Field> box = table.find("box");
  if (box) system.box = lattice.extent = read_box(*box, dimensions);
  if (!box || table.find("density")) {
    const Field density = table.require("density", "Give the particles per volume, or a box.");
    lattice.extent = lattice.extent_at(density.positive());
    check_volume(lattice.extent, density);
    if (!box) system.box = lattice.extent;
  }
  for (int axis = 0; box && axis < dimensions; ++axis) {
    // The slack lets a box be typed to four digits.
    if (const double length = lattice.extent.edge(axis)[axis];
        length > 1.0005 * system.box.edge(axis)[axis]) {
      box->refuse(fmt::format(
          "is shorter along {} than the lattice at this density ({:.7g}). Enlarge it, or leave out "
          "density, and the lattice fills the box.",
          "xyz"[axis], length));
    }
  }
  system.box.periodic = read_periodic(table, {true, true, true}, dimensions);
  system.start.type_names =
      read_type_names(table.get("types", list_of(std::array{std::string("A")})));
  system.fractions = read_fractions(table, system.start.type_names);
  system.lattice = lattice;
  system.box_follows_cells = !box;
  return system;
}

void check_flat(const std::vector<Vec3d>& vectors, std::string_view what, const Field& file) {
  const auto stray = std::ranges::find_if(vectors, [](Vec3d vector) { return vector.z != 0; });
  if (stray == vectors.end()) return;
  file.refuse(fmt::format(
      "gives particle {} a z {} of {:g}, and the system has 2 dimensions. Set every z {} to 0, or "
      "use dimensions = 3.",
      stray - vectors.begin(), what, stray->z, what));
}

/// With every axis open, a box only gives the volume that the pressure is divided by.
Box cube_around(const std::vector<Vec3d>& positions, int dimensions) {
  double edge = 0;
  for (int axis = 0; axis < dimensions && !positions.empty(); ++axis) {
    const auto ends = std::ranges::minmax(positions, {}, [axis](Vec3d at) { return at[axis]; });
    edge = std::max(edge, ends.max[axis] - ends.min[axis]);
  }
  if (edge == 0) edge = 1;
  return {.lx = edge, .ly = edge, .lz = dimensions == 3 ? edge : 0, .dimensions = dimensions};
}

Box choose_box(const Field& table, const Field& file, Configuration& start) {
  Box box = start.box.value_or(Box{});
  const int dimensions = box.dimensions = read_dimensions(table, box.dimensions);
  const std::array<bool, 3> periodic = read_periodic(table, box.periodic, dimensions);
  if (const std::optional<Field> given = table.find("box")) {
    box = read_box(*given, dimensions);
    start.images.clear();  // They count the file's box.
  } else if (!start.box) {
    if (std::count(periodic.begin(), periodic.begin() + dimensions, true) > 0 ||
        table.find("density")) {
      file.refuse("has no box. Give system.box, or periodic = false and no density.");
    }
    box = cube_around(start.positions, dimensions);
  }
  // An axis that is opened here is cut where the file wraps it.
  for (int axis = 0; axis < 3; ++axis) {
    if (axis < dimensions && periodic[axis]) continue;
    if (axis < dimensions && start.box && !start.box->periodic[axis]) continue;
    for (Vec3i& image : start.images) image[axis] = 0;
  }
  box.periodic = periodic;
  check_volume(box, file);
  return box;
}

void rescale(System& system, const Field& density) {
  const auto particles = static_cast<double>(system.start.size());
  if (particles == 0) density.refuse("cannot be reached with no particles. Remove it.");
  const double growth = particles / (density.positive() * system.box.volume());
  const double factor = system.box.dimensions == 3 ? std::cbrt(growth) : std::sqrt(growth);
  system.box = system.box.scaled(factor);
  check_volume(system.box, density);
  for (Vec3d& position : system.start.positions) position = factor * position;
}

void reorder_types(Configuration& start, const Field& field) {
  std::vector<std::string> names = read_type_names(field);
  std::vector<std::uint32_t> places;
  for (const std::string& name : start.type_names) {
    places.push_back(static_cast<std::uint32_t>(std::ranges::find(names, name) - names.begin()));
  }
  for (std::uint32_t& type : start.types) {
    if (places[type] == names.size()) {
      field.refuse(fmt::format(
          R"(lacks the file's type "{}". It orders the file's types and cannot rename them: list {}.)",
          start.type_names[type], fmt::join(start.type_names, ", ")));
    }
    type = places[type];
  }
  start.type_names = std::move(names);
}

System read_file(const Field& table, const Field& file, const std::filesystem::path& base,
                 double bytes_each, Observer& observer) {
  for (const std::string_view key : {"cells", "fractions"}) {
    if (const auto field = table.find(key))
      field->refuse("is for a lattice, not a file. Remove it.");
  }
  System system;
  system.file = base / file.name();
  if (std::error_code error; !std::filesystem::exists(system.file, error)) {
    file.refuse(
        fmt::format("is not there: looked for {}. A path starts from the run file's folder.",
                    std::filesystem::absolute(system.file).string()));
  }
  io::Frame frame = io::read_start(system.file);
  system.format = io::detect_format(io::LineReader(system.file));
  for (const std::string& warning : frame.warnings) observer.warn(warning);
  Configuration& start = system.start = std::move(frame.configuration);
  check_size(static_cast<double>(start.size()), bytes_each, file);
  system.holds_momenta = !frame.momenta.empty();
  if (system.holds_momenta) {
    start.velocities = std::move(frame.momenta);
    if (!table.find("masses") && !table.find("temperature")) {
      observer.warn(file.message(
          "has momenta but no masses, so every mass is 1. Give system.masses: elements have none "
          "built in."));
    }
  }

  system.box = choose_box(table, file, start);
  if (system.box.dimensions == 2) {
    check_flat(start.positions, "position", file);
    if (!table.find("temperature")) check_flat(start.velocities, "velocity", file);
  }
  if (const std::optional<Field> density = table.find("density")) rescale(system, *density);
  if (start.type_names.empty()) start.type_names = {"A"};
  system.types_ordered_by_file = !table.find("types") && start.type_names.size() > 1;
  reorder_types(start, table.get("types", list_of(start.type_names)));
  return system;
}

}  // namespace

std::int64_t System::count() const {
  return lattice ? static_cast<std::int64_t>(lattice->size()) : std::ssize(start.positions);
}

bool System::has_diameters() const { return !start.diameters.empty(); }

double System::mean_diameter() const {
  if (!has_diameters()) return 1;
  return std::reduce(start.diameters.begin(), start.diameters.end()) / static_cast<double>(count());
}

double System::max_diameter() const {
  return has_diameters() ? std::ranges::max(start.diameters) : 1;
}

bool System::has_molecules() const { return !start.molecules.empty(); }

bool System::has_bodies() const {
  return std::ranges::any_of(start.bodies, [](std::int32_t body) { return body >= 0; });
}

std::vector<bool> System::used_link_types(std::string_view kind) const {
  std::vector<bool> used;
  Topology::for_each_kind(start.topology, [&](std::string_view name, const auto& links) {
    if (name != kind) return;
    used.resize(links.type_names.size());
    for (const std::uint32_t type : links.types) used[type] = true;
  });
  return used;
}

void System::check_order(const Field& by_type, Observer& observer) const {
  if (!types_ordered_by_file || !by_type.is_list()) return;
  observer.warn(by_type.message(
      fmt::format("is taken in the file's order of types: {}. Set system.types to state the order.",
                  fmt::join(start.type_names, ", "))));
}

System read_system(const Field& table, const std::filesystem::path& base, double bytes_each,
                   Observer& observer) {
  table.allow({"lattice", "file", "cells", "density", "temperature", "seed", "dimensions", "box",
               "periodic", "types", "fractions", "masses", "exclude", "exclude_pairs"});
  const Field source = table.one_of({"lattice", "file"}, R"(Add one, like lattice = "fcc".)");
  System system = source.node().key == "lattice"
                      ? read_lattice(table, source, bytes_each)
                      : read_file(table, source, base, bytes_each, observer);

  if (table.find("masses") || system.start.masses.empty()) {
    const Field masses = table.get("masses", 1.0);
    system.check_order(masses, observer);
    for (const Field& mass : for_each_type(masses, system.start.type_names)) {
      system.masses.push_back(mass.positive());
    }
  }
  if (const auto field = table.find("temperature")) system.temperature = field->non_negative();
  const bool mixed =
      std::ranges::count_if(system.fractions, [](double share) { return share > 0; }) > 1;
  if (mixed || system.temperature > 0 || table.find("seed")) {
    const std::string advice = fmt::format("The {} are drawn at random: add one, like seed = 1.",
                                           mixed ? "places of the types" : "velocities");
    system.seed = static_cast<std::uint64_t>(table.require("seed", advice).count());
  }
  return system;
}

Configuration populate(System system) {
  Configuration start = std::move(system.start);
  start.box = system.box;
  if (system.lattice) {
    start.positions = system.lattice->positions();
    start.types = draw_types(system.fractions, start.size(), system.seed.value_or(0));
  }
  if (!system.masses.empty()) {
    start.masses.resize(start.size());
    std::ranges::transform(start.types, start.masses.begin(),
                           [&](std::uint32_t type) { return system.masses[type]; });
  }
  if (system.temperature) {
    start.velocities = draw_velocities(start.masses, system.box.dimensions, *system.temperature,
                                       system.seed.value_or(0));
  } else if (system.holds_momenta) {
    std::ranges::transform(start.velocities, start.masses, start.velocities.begin(),
                           [](Vec3d momentum, double mass) { return 1 / mass * momentum; });
  }
  return start;
}

}  // namespace warpstep::run
