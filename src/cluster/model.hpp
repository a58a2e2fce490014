#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cluster/field.hpp"
#include "core/bodies.hpp"
#include "core/device.hpp"

/// What a user says about a star cluster, in the user's units. A body is known by its row.
namespace warpstep::cluster {

struct System {
  Bodies bodies{};
  std::vector<std::int64_t> ids{};  ///< What messages call each row; if empty, its number.
  double time = 0;
  double gravitational_constant = 1;
  double softening = 0;    ///< Plummer's length.
  double tracer_mass = 0;  ///< A body no heavier than this feels gravity and exerts none.
  Precision precision = Precision::mixed;
};

/// What happens when two stars touch. A tracer that touches a star is removed unless `ignore`.
enum class OnCollision : std::uint8_t { ignore, stop, merge };

struct Stage {
  double duration = 0;  ///< Negative runs backwards.
  double eta = 0.02;
  /// Rounded down to a power of two. By default, about a quarter of a crossing time.
  std::optional<double> max_dt{};
  /// A tracer that needs a shorter step is removed, and a star that does ends the run. By default
  /// it is 2^-40 of a crossing time, and staying below 2^-25 of one or 2^-36 of the duration counts
  /// too.
  std::optional<double> min_dt{};
  /// A tracer farther than this from the stars' centre of mass (the origin, if there are no stars)
  /// is removed.
  std::optional<double> escape_radius{};
  OnCollision on_collision = OnCollision::stop;  ///< Matters only if radii are given.
  std::vector<Field> fields{};
};

}  // namespace warpstep::cluster
