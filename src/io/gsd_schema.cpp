#include "io/gsd_schema.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/widen.hpp"

namespace warpstep::io::gsd {
namespace {

/// By how much the periodic coordinates of `position`, along the edges, lie outside ±`limit`.
Vec3d excess(Vec3d position, const Box& box, double limit) {
  const Vec3d fractions = box.to_fractions(position);
  Vec3d result{};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (!box.periodic[axis]) continue;
    result[axis] = fractions[axis] - std::clamp(fractions[axis], -limit, limit);
  }
  return result;
}

Vec3<float> narrow_inside(Vec3d position, const Box& rounded) {
  // Other programs find the coordinates in a tilted box with several roundings of their own.
  const double limit = 0.5 - (rounded.tilted() ? 0x1p-22 : 0x1p-30);
  Vec3<float> result = narrow(position);
  for (int exponent = -26; exponent < -4; ++exponent) {
    if (excess(widen_rounded(result), rounded, limit) == Vec3d{}) break;
    const double target = limit - std::ldexp(1.0, exponent);
    result = narrow(position - rounded.to_position(excess(position, rounded, target)));
  }
  return result;
}

}  // namespace

float narrow(double value) {
  constexpr double largest = std::numeric_limits<float>::max();
  return static_cast<float>(std::clamp(value, -largest, largest));
}

Vec3<float> narrow(Vec3d vector) { return {narrow(vector.x), narrow(vector.y), narrow(vector.z)}; }

std::array<float, 6> narrow(const Box& box) {
  const bool flat = box.dimensions == 2 || box.lz == 0;
  return {narrow(box.lx),
          narrow(box.ly),
          flat ? 0 : narrow(box.lz),
          narrow(box.xy / box.ly),
          flat ? 0 : narrow(box.xz / box.lz),
          flat ? 0 : narrow(box.yz / box.lz)};
}

Box from_tilt_factors(const std::array<double, 6>& values) {
  const auto [lx, ly, lz, xy, xz, yz] = values;
  return {.lx = lx, .ly = ly, .lz = lz, .xy = xy * ly, .xz = xz * lz, .yz = yz * lz};
}

std::vector<Vec3<float>> narrow_inside(std::span<const Vec3d> positions, const Box& box) {
  std::array<double, 6> values{};
  std::ranges::copy(narrow(box), values.begin());
  Box rounded = from_tilt_factors(values);
  rounded.periodic = box.periodic;
  rounded.dimensions = box.dimensions;

  const bool has_inside = rounded.volume() > 0;  // Not so if a length is too small for a float.
  std::vector<Vec3<float>> result(positions.size());
  std::ranges::transform(positions, result.begin(), [&](Vec3d position) {
    return has_inside ? narrow_inside(position, rounded) : narrow(position);
  });
  return result;
}

}  // namespace warpstep::io::gsd
