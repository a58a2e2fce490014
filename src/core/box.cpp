#include "core/box.hpp"

#include <cmath>
#include <limits>

namespace warpstep {

Vec3d Box::edge(int axis) const {
  if (axis == 0) return {lx, 0, 0};
  if (axis == 1) return {xy, ly, 0};
  return dimensions == 3 ? Vec3d{xz, yz, lz} : Vec3d{};
}

double Box::volume() const { return lx * ly * (dimensions == 3 ? lz : 1.0); }

double Box::width(int axis) const {
  if (axis >= dimensions) return std::numeric_limits<double>::infinity();
  // Slopes rather than areas, so that an untilted box gives its edge to the last bit.
  const double slope_xy = xy / ly;
  const double slope_xz = dimensions == 3 ? xz / lz : 0.0;
  const double slope_yz = dimensions == 3 ? yz / lz : 0.0;
  if (axis == 0) return lx / std::hypot(1.0, slope_xy, slope_xy * slope_yz - slope_xz);
  return axis == 1 ? ly / std::hypot(1.0, slope_yz) : lz;
}

bool Box::tilted() const { return xy != 0 || edge(2).x != 0 || edge(2).y != 0; }

Vec3d Box::to_fractions(Vec3d position) const {
  const Vec3d third = edge(2);
  const double z = dimensions == 3 ? position.z / lz : 0.0;
  const double y = (position.y - z * third.y) / ly;
  return {(position.x - y * xy - z * third.x) / lx, y, z};
}

Vec3d Box::to_position(Vec3d fractions) const {
  return fractions.x * edge(0) + fractions.y * edge(1) + fractions.z * edge(2);
}

Box Box::scaled(double factor) const {
  return with_edge_scaled(0, factor).with_edge_scaled(1, factor).with_edge_scaled(2, factor);
}

Box Box::with_edge_scaled(int axis, double factor) const {
  Box box = *this;
  if (axis == 0) {
    box.lx *= factor;
  } else if (axis == 1) {
    box.xy *= factor;
    box.ly *= factor;
  } else {
    box.xz *= factor;
    box.yz *= factor;
    box.lz *= factor;
  }
  return box;
}

}  // namespace warpstep
