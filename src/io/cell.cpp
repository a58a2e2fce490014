#include "io/cell.hpp"

#include <cmath>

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
    if (std::abs(c.z) < flat * length(c)) c.z = 0;
  }
  if (c.z < 0) {
    c = Vec3d{} - c;
    for (Vec3i& image : configuration.images) image.z = -image.z;
  }
  configuration.box = Box{.lx = a.x, .ly = b.y, .lz = c.z, .xy = b.x, .xz = c.x, .yz = c.y};
}

}  // namespace warpstep::io
