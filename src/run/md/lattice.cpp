#include "run/md/lattice.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

namespace warpstep::run {

const std::vector<UnitCell>& unit_cells() {
  constexpr double low = 0.25;
  constexpr double high = 0.75;
  static const std::vector<UnitCell> cells = {
      {"fcc",
       3,
       {1, 1, 1},
       {{low, low, low}, {high, high, low}, {high, low, high}, {low, high, high}}},
      {"bcc", 3, {1, 1, 1}, {{low, low, low}, {high, high, high}}},
      {"sc", 3, {1, 1, 1}, {{0.5, 0.5, 0.5}}},
      {"square", 2, {1, 1, 1}, {{0.5, 0.5, 0.5}}},
      {"hexagonal", 2, {1, std::numbers::sqrt3, 1}, {{low, low, 0.5}, {high, high, 0.5}}},
  };
  return cells;
}

double Lattice::size() const {
  auto count = static_cast<double>(cell->sites.size());
  for (const std::int64_t along : cells) count *= static_cast<double>(along);
  return count;
}

Box Lattice::extent_at(double density) const {
  const Vec3d shape = cell->shape;
  const double volume =
      static_cast<double>(cell->sites.size()) / (density * shape.x * shape.y * shape.z);
  const double edge = cell->dimensions == 3 ? std::cbrt(volume) : std::sqrt(volume);
  const auto length = [&](int axis) {
    return axis < cell->dimensions ? static_cast<double>(cells[axis]) * shape[axis] * edge : 0.0;
  };
  return {.lx = length(0), .ly = length(1), .lz = length(2), .dimensions = cell->dimensions};
}

std::vector<Vec3d> Lattice::positions() const {
  std::vector<Vec3d> result;
  result.reserve(static_cast<std::size_t>(size()));
  for (std::int64_t index = 0; index < cells[0] * cells[1] * cells[2]; ++index) {
    const Vec3d corner = vec_cast<double>(Vec3<std::int64_t>{
        index % cells[0], index / cells[0] % cells[1], index / cells[0] / cells[1]});
    for (const Vec3d& site : cell->sites) {
      Vec3d fractions = corner + site;
      for (int axis = 0; axis < 3; ++axis) {
        fractions[axis] = fractions[axis] / static_cast<double>(cells[axis]) - 0.5;
      }
      result.push_back(extent.to_position(fractions));
    }
  }
  return result;
}

Lattice read_lattice(const Field& table, const Field& name) {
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
  lattice.cells = read_counts(cells, dimensions);
  return lattice;
}

}  // namespace warpstep::run
