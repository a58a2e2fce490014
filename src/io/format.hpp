#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "io/line_reader.hpp"

namespace warpstep::io {

enum class Format : std::uint8_t { gsd, xyz, extended_xyz, table, swarm_text, swarm_binary };

constexpr std::string_view name_of(Format format) {
  constexpr std::array names = {"gsd", "xyz", "extxyz", "table", "swarm-text", "swarm-binary"};
  return names[static_cast<std::size_t>(format)];
}

/// From the first bytes of a file that has just been opened. Text that is nothing else is a table.
/// Throws InputError for what is neither text nor a known format.
[[nodiscard]] Format detect_format(const LineReader& source);

}  // namespace warpstep::io
