#pragma once

#include <cmath>

#include "cluster/field.hpp"
#include "core/portable.hpp"

/// The fixed potentials of cluster/field.hpp (Binney and Tremaine 2008, chapter 2).
namespace warpstep::cluster {

struct Pull {
  Vec3d acceleration, jerk;
  double potential;
};

WARPSTEP_INLINE Pull miyamoto_nagai(const Field& field, Vec3d r, Vec3d v) {
  const double height = std::sqrt(r.z * r.z + field.b * field.b);
  const double a_over_height = field.a > 0 ? field.a / height : 0;
  const double stretch = 1 + a_over_height;
  const double stretch_rate = field.a > 0 ? -a_over_height * r.z * v.z / (height * height) : 0;
  const Vec3d lever{r.x, r.y, stretch * r.z};
  const Vec3d lever_rate{v.x, v.y, stretch * v.z + stretch_rate * r.z};
  const double squared = r.x * r.x + r.y * r.y + (field.a + height) * (field.a + height);
  const double potential = -field.strength / std::sqrt(squared);
  const double pull = potential / squared;
  return {pull * lever, pull * (lever_rate - 3 * dot(lever, v) / squared * lever), potential};
}

WARPSTEP_INLINE Pull nfw(const Field& field, Vec3d r, Vec3d v) {
  const double squared = dot(r, r);
  if (squared == 0) return {{}, {}, -field.strength / field.a};
  const double distance = std::sqrt(squared);
  const double x = distance / field.a;
  const double u = x / (1 + x);
  const double logarithm = std::log1p(x);
  // The mass within is ln(1 + x) - u, which near the centre cancels and is taken from its series.
  const double enclosed =
      u > 2e-3 ? logarithm - u : u * u * (0.5 + u * (1.0 / 3 + u * (0.25 + u * (0.2 + u / 6))));
  const double scale = -field.strength / (squared * distance);
  const double growth = (u * u - 3 * enclosed) * dot(r, v) / squared;
  return {scale * enclosed * r, scale * (enclosed * v + growth * r),
          -field.strength * logarithm / distance};
}

WARPSTEP_INLINE Pull logarithmic(const Field& field, Vec3d r, Vec3d v) {
  const double stretch = 1 / (field.q * field.q);
  const Vec3d lever{r.x, r.y, stretch * r.z};
  const Vec3d lever_rate{v.x, v.y, stretch * v.z};
  const double squared = field.a * field.a + dot(lever, r);
  const double pull = -field.strength / squared;
  return {pull * lever, pull * (lever_rate - 2 * dot(lever, v) / squared * lever),
          field.strength / 2 * std::log(squared)};
}

WARPSTEP_INLINE Pull pull_of(const Field& field, Vec3d position, Vec3d velocity) {
  const Vec3d r = position - field.center;
  if (field.shape == Field::Shape::nfw) return nfw(field, r, velocity);
  if (field.shape == Field::Shape::logarithmic) return logarithmic(field, r, velocity);
  return miyamoto_nagai(field, r, velocity);
}

}  // namespace warpstep::cluster
