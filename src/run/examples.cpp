#include "run/examples.hpp"

#include <fmt/format.h>

#include <array>

#include "run/field.hpp"
#include "warpstep/error.hpp"

namespace warpstep::run {

std::span<const Example> examples() {
  static constexpr std::array all = {
#include "examples.inc"
  };
  return all;
}

const Example& find_example(std::string_view name) {
  Words names;
  for (const Example& example : examples()) {
    if (example.name == name) return example;
    names.push_back(example.name);
  }
  throw InputError(fmt::format(
      "There is no example named {}. Did you mean {}? `warpstep example` lists them all.", name,
      nearest(name, names)));
}

}  // namespace warpstep::run
