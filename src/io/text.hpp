#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpstep::io {

inline constexpr std::string_view blanks = " \t";

/// Replaces the contents of `words`, which a caller keeps from line to line to spare allocations.
void split(std::string_view text, std::vector<std::string_view>& words);
[[nodiscard]] std::vector<std::string_view> split(std::string_view text,
                                                  std::string_view separators);

/// A finite number as C or Fortran prints it, or nothing.
[[nodiscard]] std::optional<double> parse_real(std::string_view word);
/// The same with NaN for nothing, for inner loops: it comes back in a register.
[[nodiscard]] double real_or_nan(std::string_view word);
/// A whole number, which may be spelled as a real one (3.0, 1e3), or nothing.
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view word);

[[nodiscard]] std::string joined(const std::vector<std::string>& parts,
                                 std::string_view between = ", ");
/// Adds `item` unless it is there.
void add_once(std::vector<std::string>& items, std::string_view item);

[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] bool is_utf8(const std::string& text);
/// The start of `text` in quotes, with unprintable characters escaped, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace warpstep::io
