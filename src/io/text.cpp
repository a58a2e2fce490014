#include "io/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <limits>

namespace warpstep::io {
namespace {

template <class T>
std::optional<T> parse_all(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  T value{};
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

template <class IsSeparator>
void split_where(std::string_view text, IsSeparator is_separator,
                 std::vector<std::string_view>& words) {
  words.clear();
  for (auto end = text.begin(); end != text.end();) {
    const auto begin = std::find_if_not(end, text.end(), is_separator);
    end = std::find_if(begin, text.end(), is_separator);
    if (begin != end) words.emplace_back(begin, end);
  }
}

}  // namespace

void split(std::string_view text, std::vector<std::string_view>& words) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  split_where(text, is_blank, words);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  const auto is_listed = [&](char letter) { return separators.find(letter) != separators.npos; };
  std::vector<std::string_view> words;
  split_where(text, is_listed, words);
  return words;
}

std::optional<double> parse_real(std::string_view word) {
  if (const auto value = parse_all<double>(word)) {
    return std::isfinite(*value) ? value : std::nullopt;
  }
  std::string respelled = lower_case(word);
  std::ranges::replace(respelled, 'd', 'e');
  if (const auto value = parse_all<double>(respelled)) return value;
  // from_chars refuses a number that rounds to zero.
  const auto wide = parse_all<long double>(respelled);
  if (!wide || std::abs(*wide) > std::numeric_limits<double>::min()) return std::nullopt;
  return static_cast<double>(*wide);
}

std::optional<std::int64_t> parse_integer(std::string_view word) {
  if (const auto value = parse_all<std::int64_t>(word)) return value;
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
