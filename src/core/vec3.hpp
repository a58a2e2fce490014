#pragma once

#include <cstdint>

#include "core/portable.hpp"

namespace warpstep {

template <class T>
struct Vec3 {
  T x, y, z;

  WARPSTEP_INLINE constexpr T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  WARPSTEP_INLINE constexpr const T& operator[](int axis) const {
    return axis == 0 ? x : axis == 1 ? y : z;
  }
  bool operator==(const Vec3&) const = default;
};

using Vec3d = Vec3<double>;
using Vec3i = Vec3<std::int32_t>;

template <class To, class From>
WARPSTEP_INLINE constexpr Vec3<To> vec_cast(Vec3<From> v) {
  return {static_cast<To>(v.x), static_cast<To>(v.y), static_cast<To>(v.z)};
}

// Arithmetic is for set-up and output only: the inner loops spell out each fused multiply-add.
constexpr Vec3d operator+(Vec3d a, Vec3d b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
constexpr Vec3d operator-(Vec3d a, Vec3d b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
constexpr Vec3d operator*(double factor, Vec3d v) {
  return {factor * v.x, factor * v.y, factor * v.z};
}
constexpr double dot(Vec3d a, Vec3d b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
constexpr Vec3d cross(Vec3d a, Vec3d b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace warpstep
