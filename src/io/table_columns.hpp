// What the columns of a table mean.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/orbit.hpp"

namespace warpstep::io {

enum class Role : std::uint8_t {
  unknown,
  skipped,  ///< At the user's wish, so without a word.
  system,
  id,
  host,
  time,
  mass,
  radius,
  x,
  y,
  z,
  vx,
  vy,
  vz,
  element,
  // Gravity has no use for the rest.
  type,
  ix,
  iy,
  iz,
  fx,
  fy,
  fz,
  diameter,
  molecule,
  body,
};

inline constexpr std::size_t role_count = static_cast<std::size_t>(Role::body) + 1;

/// A component of the vector whose first is `first`.
constexpr Role along(Role first, int axis) {
  return static_cast<Role>(static_cast<int>(first) + axis);
}

struct Column {
  std::string name;  ///< As written, without its unit.
  std::string unit{};
  Role role = Role::unknown;
  Element element = Element::a;  ///< If that is its role.

  [[nodiscard]] bool used() const { return role > Role::skipped; }
  [[nodiscard]] bool numeric() const { return role >= Role::host && role != Role::type; }
  /// Warpstep's own name for it.
  [[nodiscard]] std::string_view meaning() const;
};

/// From a header's cell, such as "Mass_[Msun]", "v_x (km/s)" or "inc_deg".
[[nodiscard]] Column column_named(std::string_view cell);

[[nodiscard]] bool has(std::span<const Column> columns, Role role);

/// For gravity: makes the columns those of either states or elements, with each quantity once.
/// Throws InputError, beginning with `where`, if one is missing or ambiguous.
void settle_columns(std::vector<Column>& columns, std::string_view where);

}  // namespace warpstep::io
