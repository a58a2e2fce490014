#pragma once

#include <span>
#include <string_view>

namespace warpstep::run {

/// A run file from examples/, built into the library.
struct Example {
  std::string_view name;
  std::string_view text;

  /// The comment on its first line.
  [[nodiscard]] std::string_view title() const { return text.substr(2, text.find('\n') - 2); }
};

std::span<const Example> examples();
/// Throws InputError, with the nearest name, if there is none.
const Example& find_example(std::string_view name);

}  // namespace warpstep::run
