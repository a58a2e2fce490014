#include "run/md/type_keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

namespace warpstep::run {
namespace {

Distribution read_diameter(const Field& field) {
  if (!field.is_table()) return {.centre = field.positive()};
  Distribution law = read_distribution(field);
  for (const std::string_view key : {"from", "to", "mean"}) {
    if (const std::optional<Field> length = field.find(key)) std::ignore = length->positive();
  }
  law.from = std::max(law.from, std::numeric_limits<double>::min());
  return law;
}

}  // namespace

std::vector<std::string> read_type_names(const Field& field) {
  const std::vector<Field> items = field.items();
  if (items.empty()) field.refuse(R"(is empty. Name the types, like ["A", "B"].)");
  if (items.size() > max_types) {
    field.refuse(
        fmt::format("has {} types, and the limit is {}. Use fewer.", items.size(), max_types));
  }
  std::vector<std::string> names;
  for (const Field& item : items) {
    if (std::ranges::count(names, item.name()) > 0)
      item.refuse("comes twice. Name each type once.");
    names.push_back(item.name());
  }
  return names;
}

void reorder_types(Configuration& start, const Field& field) {
  std::vector<std::string> names = read_type_names(field);
  std::vector<std::uint32_t> places;
  for (const std::string& name : start.type_names) {
    places.push_back(static_cast<std::uint32_t>(std::ranges::find(names, name) - names.begin()));
  }
  for (std::uint32_t& type : start.types) {
    if (places[type] == names.size()) {
      field.refuse(fmt::format(
          R"(lacks the file's type "{}". It orders the file's types and cannot rename them: list {}.)",
          start.type_names[type], fmt::join(start.type_names, ", ")));
    }
    type = places[type];
  }
  start.type_names = std::move(names);
}

std::vector<Field> for_each_type(const Field& field, const std::vector<std::string>& names) {
  std::vector<Field> items;
  if (field.is_table()) {
    field.allow(Words(names.begin(), names.end()));
    for (const std::string& name : names) {
      items.push_back(field.require(name, "Give a value for each type."));
    }
    return items;
  }
  items = field.is_list() ? field.items() : std::vector(names.size(), field);
  if (items.size() != names.size()) {
    field.refuse(fmt::format("has {} entries. Give one for each of system.types: {}.", items.size(),
                             fmt::join(names, ", ")));
  }
  return items;
}

std::vector<double> read_fractions(const Field& table, const std::vector<std::string>& names) {
  if (names.size() == 1 && !table.find("fractions")) return {1.0};
  const Field field = table.require("fractions", "Give each type's share, like [0.8, 0.2].");
  std::vector<double> fractions;
  for (const Field& item : for_each_type(field, names)) fractions.push_back(item.non_negative());
  // Loose enough for three times 0.333.
  if (const double sum = std::reduce(fractions.begin(), fractions.end());
      std::abs(sum - 1) > 2e-3) {
    field.refuse(fmt::format("adds up to {:g}. Make it add up to 1.", sum));
  }
  return fractions;
}

std::vector<Distribution> read_diameters(const Field& field,
                                         const std::vector<std::string>& names) {
  const auto names_a_type = [&](const Field& entry) {
    return std::ranges::count(names, entry.node().key) > 0;
  };
  if (field.is_table() && std::ranges::none_of(field.entries(), names_a_type)) {
    return std::vector(names.size(), read_diameter(field));
  }
  std::vector<Distribution> laws;
  for (const Field& item : for_each_type(field, names)) laws.push_back(read_diameter(item));
  return laws;
}

}  // namespace warpstep::run
