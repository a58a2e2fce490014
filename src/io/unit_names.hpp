#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace warpstep::io {

enum class Dimension : std::uint8_t { mass, length, time, speed, angle };

/// A unit that a header names. It is only ever compared with the run's, so four digits will do.
struct NamedUnit {
  Dimension dimension;
  double in_si;  ///< In radians, for an angle.
};

/// Such as "Msun", "km/s" or "deg", in any case; nothing for one that is not known.
[[nodiscard]] std::optional<NamedUnit> find_unit(std::string_view name);

}  // namespace warpstep::io
