#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/configuration.hpp"
#include "io/line_reader.hpp"

namespace warpstep::io {

/// Numbers the types of a frame as they appear.
class TypeNames {
 public:
  /// Turns a word of the file into the name that it stands for.
  using Decode = std::string (*)(std::string_view);

  explicit TypeNames(const LineReader& source) : source_(source) {}

  /// Adds the word if it is new. Refuses one type more than the limit.
  std::uint32_t type_of(std::string_view word, Decode decode = nullptr);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  std::uint32_t find_or_add(std::string_view word, Decode decode);

  const LineReader& source_;
  /// By a word's last letter, the type that last had it. Most rows need no other search.
  std::array<std::uint16_t, 256> guesses_{};
  std::vector<std::string> words_;
  std::map<std::string, std::uint32_t, std::less<>> types_;
  std::vector<std::string> names_;
};

/// Renumbers the types by rising key.
void order_types(Configuration& configuration, const std::vector<double>& keys);
/// By number if every name is one, and otherwise by first appearance.
void order_types(Configuration& configuration);

/// A type's name as one word: blanks, quotes and the like become %XX, as in a URL.
[[nodiscard]] std::string escape_name(std::string_view name);
[[nodiscard]] std::string unescape_name(std::string_view word);

}  // namespace warpstep::io
