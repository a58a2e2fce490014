// The numbers that make up most of any text file, read faster than std::from_chars does.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "io/eight_letters.hpp"

namespace warpstep::io {

/// Appends to `value` the digits from `at` up to `end`, and returns where they stop.
inline const char* take_digits(const char* at, const char* end, std::uint64_t& value) {
  for (; at < end && *at >= '0' && *at <= '9'; ++at) value = 10 * value + (*at - '0');
  return at;
}

/// A word such as -12.375, of at most 15 digits and with no exponent; NaN for any other. Its digits
/// and its power of ten are both exact as doubles, so their quotient is correctly rounded (Clinger
/// 1990).
inline double short_decimal(std::string_view word) {
  static constexpr std::array powers = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                        1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  static constexpr std::array<std::uint64_t, 9> shifts = {
      1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  // Signs come at random, so a branch on one would often be mispredicted.
  static constexpr std::array signs = {1.0, -1.0};
  const auto negative = static_cast<std::size_t>(word.starts_with('-'));
  const char* begin = word.data() + negative;
  const char* end = word.data() + word.size();
  if (end - begin > 15) return NAN;

  std::uint64_t digits = 0;
  const char* point = take_digits(begin, end, digits);
  if (point == begin) return NAN;
  if (point == end) return signs[negative] * static_cast<double>(static_cast<std::int64_t>(digits));
  if (*point != '.') return NAN;

  const std::size_t decimals = end - point - 1;
  const std::size_t at_once = word.size() >= 8 ? std::min<std::size_t>(decimals, 8) : 0;
  if (take_digits(point + 1, end - at_once, digits) != end - at_once) return NAN;
  if (at_once > 0) {
    const std::uint64_t kept = ~std::uint64_t{0} << (64 - 8 * at_once);
    const std::uint64_t last = (load_eight(end - 8) & kept) | (in_every_byte('0') & ~kept);
    if (!are_digits(last)) return NAN;
    digits = digits * shifts[at_once] + value_of_digits(last);
  }
  return signs[negative] * static_cast<double>(static_cast<std::int64_t>(digits)) /
         powers[decimals];
}

}  // namespace warpstep::io
