// Text taken eight letters at a time in one integer, the first in its lowest byte.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace warpstep::io {

static_assert(std::endian::native == std::endian::little);

/// `byte` eight times.
constexpr std::uint64_t in_every_byte(std::uint8_t byte) { return 0x0101010101010101U * byte; }

inline std::uint64_t load_eight(const char* letters) {
  std::uint64_t eight = 0;
  std::memcpy(&eight, letters, sizeof eight);
  return eight;
}

/// A bit for each of the first 64 letters of `text`, set where it is one of `wanted`.
template <class... Letters>
std::uint64_t find_all(std::string_view text, Letters... wanted) {
  const auto matches = [&](std::uint64_t eight) {
    constexpr std::uint64_t low = in_every_byte(0x7F);
    // The top bit of each byte says whether any of its bits is set.
    const auto nonzero = [](std::uint64_t bytes) { return ((bytes & low) + low) | bytes; };
    const std::uint64_t tops = ~((nonzero(eight ^ in_every_byte(wanted)) & ...) | low);
    return (tops * 0x0002040810204081U) >> 56;  // Gathers the top bits in one byte.
  };
  text = text.substr(0, 64);
  std::uint64_t found = 0;
  if (text.size() < 8) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (((text[at] == wanted) || ...)) found |= std::uint64_t{1} << at;
    }
    return found;
  }
  // The last eight may overlap those before.
  const std::size_t last = text.size() - 8;
  for (std::size_t at = 0; at < last; at += 8) found |= matches(load_eight(&text[at])) << at;
  return found | matches(load_eight(&text[last])) << last;
}

constexpr bool are_digits(std::uint64_t eight) {
  return (((eight + in_every_byte(0x7F - '9')) | (eight - in_every_byte('0'))) &
          in_every_byte(0x80)) == 0;
}

/// The number that eight digits spell: neighbours are joined into twos, fours and an eight.
constexpr std::uint64_t value_of_digits(std::uint64_t eight) {
  eight -= in_every_byte('0');
  eight = (10 * eight + (eight >> 8)) & 0x00FF00FF00FF00FFU;
  eight = (100 * eight + (eight >> 16)) & 0x0000FFFF0000FFFFU;
  return (10'000 * eight + (eight >> 32)) & 0xFFFFFFFFU;
}

}  // namespace warpstep::io
