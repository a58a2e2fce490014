#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/portable.hpp"

namespace warpstep {

/// 2^exponent, for an exponent in [-1022, 1023].
WARPSTEP_INLINE double power_of_two(int exponent) {
  const std::uint64_t bits = static_cast<std::uint64_t>(exponent + 1023) << 52;
  double value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// floor(log2 |value|); -1023 for zero and 1024 for a value that is not finite.
WARPSTEP_INLINE int exponent_of(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return static_cast<int>(bits >> 52 & 0x7FF) - 1023;
}

/// A wide integer whose value does not depend on the order or the grouping of its terms.
///
/// Each 32-bit digit sits in a 64-bit word, so 2^31 terms can be added, by plain or by atomic
/// additions, with no carry between words. It has no constructor so that it can live in shared
/// memory: start from `ExactSum<n>{}`.
template <int Digits>
struct ExactSum {
  std::array<std::int64_t, Digits> digits;

  /// False for NaN too.
  WARPSTEP_INLINE static bool holds(double term) {
    return std::fabs(term) < power_of_two(32 * Digits);
  }

  /// Calls `add(digit, part)` for the parts of a term that `holds`, rounded to the nearest integer.
  template <class Add>
  WARPSTEP_INLINE static void split(double term, Add add) {
    for (double rest = std::rint(term); rest != 0;) {
      const int digit = exponent_of(rest) / 32;
      const auto part = static_cast<std::int64_t>(rest * power_of_two(-32 * digit));
      rest -= static_cast<double>(part) * power_of_two(32 * digit);
      add(digit, part);
    }
  }

  template <class Add>
  WARPSTEP_INLINE static void split(std::int64_t term, Add add) {
    constexpr std::int64_t base = std::int64_t{1} << 32;
    if (term % base != 0) add(0, term % base);
    if (term / base != 0) add(1, term / base);
  }

  /// `Term` is an int64_t, or a double that `holds`.
  template <class Term>
  WARPSTEP_INLINE void add(Term term) {
    split(term, [this](int digit, std::int64_t part) { digits[digit] += part; });
  }

  WARPSTEP_INLINE void merge(const ExactSum& other) {
    for (int digit = 0; digit < Digits; ++digit) digits[digit] += other.digits[digit];
  }

  /// A function of the total alone. A total that fits an int64_t converts as that would.
  [[nodiscard]] WARPSTEP_INLINE double value() const {
    std::array<std::uint32_t, Digits> carried{};
    std::int64_t carry = 0;
    for (int digit = 0; digit < Digits; ++digit) {
      carry += digits[digit];
      carried[digit] = static_cast<std::uint32_t>(carry);
      carry >>= 32;
    }
    auto total = static_cast<double>(carry);
    for (int digit = Digits - 1; digit >= 0; --digit) total = total * 0x1p32 + carried[digit];
    return total;
  }
};

}  // namespace warpstep
