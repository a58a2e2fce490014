#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/bodies.hpp"

namespace warpstep::io {

/// Swarm-NG's numbers for the life cycle of a system.
enum class SwarmState : std::int32_t { disabled = -1, active = 0, inactive = 1, examine = 2 };

constexpr bool is_swarm_state(std::int32_t number) { return number >= -1 && number <= 2; }

/// What Swarm-NG's files hold besides the bodies. Of other files, only our GSD has the states.
struct SwarmExtras {
  std::vector<SwarmState> states;  ///< For each system.
  /// Equally many for each system, and for each body. A body's first is its radius.
  std::vector<double> system_attributes;
  std::vector<double> body_attributes;
};

/// Independent systems of gravitating bodies, in the order in which a file first names them.
struct Systems {
  Bodies bodies;  ///< System after system.
  /// System s has the bodies from `first[s]` up to `first[s + 1]`.
  std::vector<std::size_t> first = {0};
  std::vector<std::string> labels;  ///< For each system: the user's text.
  std::vector<double> times;        ///< For each system.

  /// For each body, unique in its system: the file's id, or else its place there, from 0.
  std::vector<std::int64_t> ids;
  /// The body in each of the file's rows. Empty if the rows of each system were adjacent.
  std::vector<std::size_t> body_in_row;
  SwarmExtras swarm;

  [[nodiscard]] std::size_t size() const { return first.size() - 1; }
  [[nodiscard]] std::size_t bodies_in(std::size_t system) const {
    return first[system + 1] - first[system];
  }
  [[nodiscard]] std::size_t system_of(std::size_t body) const {
    return std::ranges::upper_bound(first, body) - first.begin() - 1;
  }
};

}  // namespace warpstep::io
