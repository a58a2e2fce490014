// What the reader and the writer of the HOOMD schema share:
// https://gsd.readthedocs.io/en/stable/schema-hoomd.html
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/box.hpp"

namespace warpstep::io::gsd {

/// The value of `warpstep/version`, which covers every chunk whose name begins with `warpstep/`.
inline constexpr std::uint32_t extension_version = 1;

/// A chunk of the schema, and ours that may stand beside it in double precision.
struct RealChunk {
  const char* single;
  const char* exact;
};
inline constexpr RealChunk box_chunk = {"configuration/box", "warpstep/box"};
inline constexpr RealChunk position_chunk = {"particles/position", "warpstep/position"};
inline constexpr RealChunk velocity_chunk = {"particles/velocity", "warpstep/velocity"};
inline constexpr RealChunk mass_chunk = {"particles/mass", "warpstep/mass"};
inline constexpr RealChunk diameter_chunk = {"particles/diameter", "warpstep/diameter"};

// What the schema has no place for. Its own readers give whatever lies under log/.
inline constexpr const char* time_chunk = "log/time";
inline constexpr const char* strain_chunk = "log/strain";
inline constexpr const char* id_chunk = "log/particles/id";
inline constexpr const char* force_chunk = "log/particles/force";
inline constexpr const char* molecule_chunk = "warpstep/molecule";
inline constexpr const char* stage_chunk = "warpstep/stage";
inline constexpr const char* centre_chunk = "warpstep/centre";
/// Marks a frame whose images only count the writer's own wrapping.
inline constexpr const char* uncounted_chunk = "warpstep/crossings_uncounted";

/// The nearest finite float.
[[nodiscard]] float narrow(double value);
[[nodiscard]] Vec3<float> narrow(Vec3d vector);

template <class T>
[[nodiscard]] auto narrow_all(const std::vector<T>& values) {
  std::vector<decltype(narrow(T{}))> floats(values.size());
  std::ranges::transform(values, floats.begin(), [](T value) { return narrow(value); });
  return floats;
}

/// Three lengths and three tilt factors. In two dimensions the third edge is zero.
[[nodiscard]] std::array<float, 6> narrow(const Box& box);
[[nodiscard]] Box from_tilt_factors(const std::array<double, 6>& values);

/// Positions in `box` as the schema wants them: a particle that rounding leaves on or past a
/// periodic face of the rounded box is moved just inside.
[[nodiscard]] std::vector<Vec3<float>> narrow_inside(std::span<const Vec3d> positions,
                                                     const Box& box);

}  // namespace warpstep::io::gsd
