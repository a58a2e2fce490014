#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "ensemble/model.hpp"

/// Everything here is in the user's units and frame. Systems, and the bodies in a system, count
/// from 0 in the order of the input, whatever has been merged or removed.
namespace warpstep::ensemble {

/// A rule that fired, and what was done about it.
struct Event {
  std::size_t system = 0;
  double time = 0;
  Reason reason = Reason::none;
  Action action = Action::stop;
  /// The one that is gone after a merger or removal, and else the lighter. None if no body is to
  /// blame.
  std::optional<int> body;
  std::optional<int> other;

  bool operator==(const Event&) const = default;
};

/// A least distance from the star on the sky, with the planet in front, seen from +z.
struct Transit {
  std::size_t system = 0;
  int planet = 0;          ///< Body 1 is planet 0.
  std::int64_t epoch = 0;  ///< How many transits of this planet the run has found before.
  double time = 0;
  double sky_distance = 0;
  double sky_speed = 0;

  bool operator==(const Transit&) const = default;
};

struct RadialVelocity {
  std::size_t system = 0;
  double time = 0;      ///< One of `Stage::rv_times`, exactly.
  double velocity = 0;  ///< Minus the star's barycentric v_z.

  bool operator==(const RadialVelocity&) const = default;
};

/// Each list is ordered by system, and then as things happened.
struct Findings {
  std::vector<Event> events;
  std::vector<Transit> transits;
  std::vector<RadialVelocity> radial_velocities;
};

/// Of a planet's osculating orbit about the star, over all steps. An unbound orbit counts as an
/// infinite a. A star keeps these first values.
struct Extremes {
  double min_a = std::numeric_limits<double>::infinity(), max_a = 0;
  double min_e = std::numeric_limits<double>::infinity(), max_e = 0;

  bool operator==(const Extremes&) const = default;
};

/// Each system at its own time. One that is disabled is as it was when it stopped.
struct Snapshot {
  Ensemble ensemble;       ///< With a status for every system, and a radius for every body.
  std::vector<bool> gone;  ///< For each body. One that is gone is as it was when it went.
  std::vector<Reason> reasons;
  /// Since the run began, not counting what mergers and removals took: the size of the change over
  /// that of the starting energy about the barycentre, or by itself where that is zero.
  std::vector<double> energy_errors;
  /// The mean MEGNO of each system's last stage that computed it, or 0; empty if none has.
  std::vector<double> megnos;
  std::vector<Extremes> extremes;  ///< For each body; empty unless a stage has asked.
};

/// Of the times, states and bodies. It is a wrapping sum over systems, so their order is nothing
/// to it.
std::uint64_t state_hash(const Snapshot& snapshot);

struct Counts {
  std::int64_t systems = 0;
  std::int64_t active = 0;
  std::int64_t inactive = 0;
  std::int64_t disabled = 0;
  std::int64_t system_steps = 0;  ///< Over all stages.
};

}  // namespace warpstep::ensemble
