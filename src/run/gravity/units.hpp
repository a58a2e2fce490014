#pragma once

#include <optional>
#include <string_view>

#include "run/field.hpp"

namespace warpstep::run {

/// In SI, from CODATA 2018.
inline constexpr double newtons_constant = 6.67430e-11;

/// Familiar quantities, in the units of a run.
struct Scales {
  double solar_mass;
  double parsec;
  double au;
  double year;  ///< Julian: 365.25 days.
  double km_per_s;
  double speed_of_light;
};

struct Units {
  double gravity = 1;  ///< G.
  /// The value of `units`; empty if `G` was given.
  std::string_view name = "nbody";
  /// Nothing for "nbody", and if `G` was given.
  std::optional<Scales> scales{};
};

/// `G` or `units` in `[system]`; nothing if it has neither. Both are refused.
[[nodiscard]] std::optional<Units> find_units(const Field& table);
/// The same, for a start that needs one of them.
[[nodiscard]] Units require_units(const Field& table);

}  // namespace warpstep::run
