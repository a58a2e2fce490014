#include "io/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <limits>

#include "io/decimal.hpp"
#include "io/eight_letters.hpp"

namespace warpstep::io {
namespace {

template <class T>
bool parse_all(std::string_view word, T& value) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  return error == std::errc{} && stop == end;
}

/// With Fortran's exponent, or too small for a double.
double parse_unusual(std::string_view word) {
  std::string respelled = lower_case(word);
  std::ranges::replace(respelled, 'd', 'e');
  if (double value = 0; parse_all(respelled, value)) return value;
  // from_chars refuses a number that rounds to zero.
  long double wide = 0;
  const bool tiny =
      parse_all(respelled, wide) && std::abs(wide) <= std::numeric_limits<double>::min();
  return tiny ? static_cast<double>(wide) : NAN;
}

}  // namespace

void split(std::string_view text, std::vector<std::string_view>& words) {
  words.clear();
  const char* begin = nullptr;  // Of a word that has not ended yet.
  for (std::size_t first = 0; first < text.size(); first += 64) {
    const std::string_view block = text.substr(first, 64);
    const std::uint64_t filled =
        ~find_all(block, ' ', '\t') & ~std::uint64_t{0} >> (64 - block.size());
    // A bit wherever a word begins, and wherever one has just ended.
    std::uint64_t edges = filled ^ (filled << 1 | (begin != nullptr ? 1 : 0));
    for (; edges != 0; edges &= edges - 1) {
      const char* edge = block.data() + std::countr_zero(edges);
      if (begin != nullptr) words.emplace_back(begin, edge);
      begin = begin != nullptr ? nullptr : edge;
    }
  }
  if (begin != nullptr) words.emplace_back(begin, text.data() + text.size());
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t begin = 0; (begin = text.find_first_not_of(separators, begin)) != text.npos;) {
    words.push_back(text.substr(begin, text.find_first_of(separators, begin) - begin));
    begin += words.back().size();
  }
  return words;
}

double real_or_nan(std::string_view word) {
  double value = short_decimal(word);
  if (!std::isnan(value)) return value;
  if (!parse_all(word, value)) value = parse_unusual(word);
  return std::isfinite(value) ? value : NAN;
}

std::optional<double> parse_real(std::string_view word) {
  const double value = real_or_nan(word);
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

std::optional<std::int64_t> parse_integer(std::string_view word) {
  if (std::int64_t value = 0; parse_all(word, value)) return value;
  const auto real = parse_real(word);
  if (!real || *real != std::trunc(*real) || std::abs(*real) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

std::string joined(const std::vector<std::string>& parts, std::string_view between) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : between) += part;
  return text;
}

void add_once(std::vector<std::string>& items, std::string_view item) {
  if (std::ranges::find(items, item) == items.end()) items.emplace_back(item);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

bool is_utf8(const std::string& text) {
  try {
    // The standard library's one strict decoder that needs no locale and is not deprecated.
    static_cast<void>(std::filesystem::path(text).u32string());
    return true;
  } catch (const std::filesystem::filesystem_error&) {
    return false;
  }
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

}  // namespace warpstep::io
