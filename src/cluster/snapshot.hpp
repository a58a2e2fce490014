#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/bodies.hpp"

namespace warpstep::cluster {

/// Something that happened to a body, in the user's units and frame.
struct Event {
  enum class Kind : std::uint8_t {
    hit,        ///< A tracer touched the star `other`, and was removed.
    min_dt,     ///< A tracer needed too short a step near the star `other`, and was removed.
    escape,     ///< A tracer passed the escape radius, and was removed.
    merger,     ///< A star was merged into `other`.
    collision,  ///< Two stars touched, and the run stops.
  };

  Kind kind;
  double time;  ///< Of first contact, by interpolation, where bodies touch.
  std::size_t body;
  std::optional<std::size_t> other;
};

/// A tracer's least distance from any star so far, by interpolation between its steps.
struct Approach {
  double distance = 0;
  std::optional<std::size_t> star;  ///< None for a star, and where there are no stars.
};

/// Every body at one instant, in the user's units, frame and order.
struct Snapshot {
  double time = 0;
  Bodies bodies;  ///< One that is gone is as it was when it went.
  std::vector<bool> gone;
  std::vector<bool> is_tracer;
  std::vector<Approach> approaches;
  /// For each unit of a star's mass, from the other stars and from the fields; zero for a tracer.
  std::vector<double> potentials, field_potentials;
  /// Of the stars alone. `potential_energy` is mutual, and `merger_energy` is what mergers have
  /// taken out of the three others, so the sum of all four is conserved.
  double kinetic_energy = 0, potential_energy = 0, field_energy = 0, merger_energy = 0;
};

}  // namespace warpstep::cluster
