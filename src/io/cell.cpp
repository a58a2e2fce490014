#include "io/cell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "warpstep/error.hpp"

namespace warpstep::io {
namespace {

/// Edges closer than this angle to a line or a plane lie in it, as far as rounding can tell.
constexpr double flat = 1e-14;

double length(Vec3d v) { return std::hypot(v.x, v.y, v.z); }

Vec3d direction(Vec3d v) {
  const double size = length(v);
  return {v.x / size, v.y / size, v.z / size};
}

}  // namespace

bool has_base(const Cell& cell) {
  return length(cell[0]) > 0 && length(cell[1]) > 0 &&
         length(cross(direction(cell[0]), direction(cell[1]))) > flat;
}

void adopt_cell(const Cell& cell, Configuration& configuration) {
  auto [a, b, c] = cell;
  if (a.x <= 0 || a.y != 0 || a.z != 0 || b.y <= 0 || b.z != 0) {
    const Vec3d x = direction(a);
    const Vec3d z = direction(cross(x, direction(b)));
    const Vec3d y = cross(z, x);
    const auto turn = [&](Vec3d& v) { v = {dot(v, x), dot(v, y), dot(v, z)}; };
    for (Vec3d* edge : {&a, &b, &c}) turn(*edge);
    for (Vec3d& position : configuration.positions) turn(position);
    for (Vec3d& velocity : configuration.velocities) turn(velocity);
    for (Vec3d& force : configuration.forces) turn(force);
    if (std::abs(c.z) < flat * length(c)) c.z = 0;
  }
  if (c.z < 0) {
    c = Vec3d{} - c;
    for (Vec3i& image : configuration.images) image.z = -image.z;
  }
  configuration.box = Box{.lx = a.x, .ly = b.y, .lz = c.z, .xy = b.x, .xz = c.x, .yz = c.y};
}

void adopt_cell(const Cell& cell, Vec3d corner, Frame& frame) {
  adopt_cell(cell, frame.configuration);
  Configuration middle;
  middle.positions = {corner + 0.5 * (cell[0] + cell[1] + cell[2])};
  adopt_cell(cell, middle);
  frame.centre = middle.positions[0];
  // A box that was written about the origin is read so, whatever its bounds lost to rounding.
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(frame.centre[axis]) < flat * length(cell[axis])) frame.centre[axis] = 0;
  }
}

Vec3d corner_of(const Frame& frame) {
  return frame.centre - frame.configuration.box->to_position({0.5, 0.5, 0.5});
}

Box enclosing_box(const std::vector<Vec3d>& positions) {
  double reach = 0;
  for (const Vec3d& r : positions) {
    reach = std::fmax(reach, std::max({std::abs(r.x), std::abs(r.y), std::abs(r.z)}));
  }
  using Limits = std::numeric_limits<float>;
  const double side = reach > 0 ? std::clamp<double>(2.5 * reach, Limits::min(), Limits::max()) : 1;
  return {.lx = side, .ly = side, .lz = side, .periodic = {false, false, false}};
}

std::optional<Configuration> wrapped(const Configuration& configuration, Vec3d centre) {
  // One that only rounding puts outside stays where it is, and so keeps its bits.
  constexpr double reach = 0.5 + 1e-12;
  const Box& box = *configuration.box;
  std::optional<Configuration> copy;
  for (std::size_t id = 0; id < configuration.size(); ++id) {
    const Vec3d fractions = box.to_fractions(configuration.positions[id] - centre);
    for (int axis = 0; axis < box.dimensions; ++axis) {
      if (!box.periodic[axis] || std::abs(fractions[axis]) <= reach) continue;
      if (!copy) copy.emplace(configuration).images.resize(configuration.size());
      const double crossings = std::round(fractions[axis]);
      const double image = copy->images[id][axis] + crossings;
      if (!(std::abs(image) <= std::numeric_limits<std::int32_t>::max())) {
        throw RunError(
            fmt::format("Particle {} is {} boxes away, more than an image can count.", id, image));
      }
      copy->images[id][axis] = static_cast<std::int32_t>(image);
      copy->positions[id] = copy->positions[id] - crossings * box.edge(axis);
    }
  }
  return copy;
}

}  // namespace warpstep::io
