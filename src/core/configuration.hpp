#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/box.hpp"
#include "core/topology.hpp"
#include "core/vec3.hpp"

namespace warpstep {

inline constexpr std::int64_t max_particles = 2'147'483'647;
inline constexpr std::size_t max_types = 1024;

/// Particles at one instant, in the user's units: what files hold and what engines start from.
/// A particle's id is its row, counted from 0.
struct Configuration {
  std::int64_t step = 0;
  std::optional<Box> box;
  std::vector<std::string> type_names;

  std::vector<std::uint32_t> types;  ///< Indices into `type_names`.
  std::vector<Vec3d> positions;

  // Each of these is empty when the source does not give it.
  std::vector<Vec3i> images;  ///< Unwrapped position = position + images times the box's edges.
  std::vector<Vec3d> velocities;
  std::vector<double> masses;
  std::vector<double> diameters{};
  std::vector<std::int32_t> molecules{};  ///< Labels, as the source numbers them.
  std::vector<std::int32_t> bodies{};     ///< Labels; -1 is in no body.
  std::vector<Vec3d> forces{};            ///< For output: no engine reads them.

  Topology topology{};

  [[nodiscard]] std::size_t size() const { return positions.size(); }
};

}  // namespace warpstep
