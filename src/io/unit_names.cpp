#include "io/unit_names.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "io/text.hpp"

namespace warpstep::io {
namespace {

using enum Dimension;

struct Spellings {
  std::string_view words;
  NamedUnit unit;
};

constexpr std::array<Spellings, 23> known_units = {{
    {"kg", {mass, 1}},
    {"g", {mass, 1e-3}},
    {"msun msol solmass", {mass, 1.988e30}},
    {"mjup mj jupitermass", {mass, 1.898e27}},
    {"mearth me earthmass", {mass, 5.972e24}},
    {"m", {length, 1}},
    {"cm", {length, 1e-2}},
    {"km", {length, 1e3}},
    {"rearth earthrad", {length, 6.378e6}},
    {"rjup jupiterrad", {length, 7.149e7}},
    {"rsun rsol solrad", {length, 6.957e8}},
    {"au", {length, 1.496e11}},
    {"pc parsec", {length, 3.086e16}},
    {"kpc", {length, 3.086e19}},
    {"s sec", {time, 1}},
    {"h hr hour hours", {time, 3600}},
    {"d day days", {time, 86'400}},
    {"yr year years", {time, 3.156e7}},
    {"myr", {time, 3.156e13}},
    {"gyr", {time, 3.156e16}},
    {"kms kms-1", {speed, 1e3}},
    {"deg degree degrees °", {angle, 0.01745}},
    {"rad radian radians", {angle, 1}},
}};

}  // namespace

std::optional<NamedUnit> find_unit(std::string_view name) {
  if (const std::size_t slash = name.find('/'); slash != std::string_view::npos) {
    const auto above = find_unit(name.substr(0, slash));
    const auto below = above ? find_unit(name.substr(slash + 1)) : std::nullopt;
    if (!below || above->dimension != length || below->dimension != time) return std::nullopt;
    return NamedUnit{speed, above->in_si / below->in_si};
  }
  std::string word = lower_case(name);
  std::erase_if(word, [](char letter) { return letter == ' ' || letter == '_' || letter == '^'; });
  for (const auto& [words, unit] : known_units) {
    if (std::ranges::count(split(words, " "), word) > 0) return unit;
  }
  return std::nullopt;
}

}  // namespace warpstep::io
