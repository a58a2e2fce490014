#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "core/vec3.hpp"

namespace warpstep {

/// For `state_hash`: the same in every build.
class Hasher {
 public:
  template <class Number>
  void add(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
      absorb(std::bit_cast<std::uint64_t>(number + 0.0));  // The sum turns -0 into 0.
    } else {
      absorb(static_cast<std::uint64_t>(number));
    }
  }

  template <class Number>
  void add(const Vec3<Number>& vector) {
    for (int axis = 0; axis < 3; ++axis) add(vector[axis]);
  }

  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  // The SplitMix64 finaliser (Steele, Lea and Flood, OOPSLA 2014).
  void absorb(std::uint64_t word) {
    value_ = (value_ ^ word) + 0x9E3779B97F4A7C15;
    value_ = (value_ ^ value_ >> 30) * 0xBF58476D1CE4E5B9;
    value_ = (value_ ^ value_ >> 27) * 0x94D049BB133111EB;
    value_ ^= value_ >> 31;
  }

  std::uint64_t value_ = 0;
};

}  // namespace warpstep
