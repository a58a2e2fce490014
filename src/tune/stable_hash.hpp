#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpstep::tune {

/// FNV-1a in decimal. Unlike std::hash it is the same in every build, so it may be stored.
inline std::string stable_hash(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return std::to_string(hash);
}

}  // namespace warpstep::tune
