#include "run/md/parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstddef>

#include "run/md/baths.hpp"

namespace warpstep::run {

Words names_of(Parameters parameters) {
  Words names;
  for (const md::Parameter& parameter : parameters) names.push_back(parameter.name);
  return names;
}

Field parameter_field(const Field& table, const md::Parameter& parameter,
                      std::string_view potential, Parameters all) {
  if (parameter.fallback) return table.get(parameter.name, *parameter.fallback);
  std::string names;
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (index > 0) names += index + 1 == all.size() ? " and " : ", ";
    names += all[index].name;
  }
  return table.require(parameter.name, fmt::format("\"{}\" takes {}.", potential, names));
}

md::Ramp read_value(const Field& field, md::Range range) {
  if (range == md::Range::any) return read_ramp(field, &Field::real);
  return read_ramp(field, range == md::Range::positive ? &Field::positive : &Field::non_negative);
}

std::vector<md::Ramp> read_values(const Field& field, const std::vector<std::string>& types,
                                  md::Range range) {
  const auto read_each = [&](const Field& values) {
    if (values.is_list() && values.items().size() != types.size()) {
      values.refuse(fmt::format("has {} entries. Give one number, or one for each of the types {}.",
                                values.items().size(), fmt::join(types, ", ")));
    }
    std::vector<md::Ramp> ramps;
    for (const Field& item : for_each_type(values, types)) ramps.push_back(read_value(item, range));
    return ramps;
  };
  if (!field.is_table() || !(field.find("from") || field.find("to"))) return read_each(field);

  constexpr std::string_view advice = "Write a ramp like { from = 2, to = 0.5 }.";
  field.allow({"from", "to"});
  std::vector<md::Ramp> ramps = read_each(field.require("from", advice));
  const std::vector<md::Ramp> ends = read_each(field.require("to", advice));
  for (std::size_t type = 0; type < types.size(); ++type) ramps[type].to = ends[type].to;
  return ramps;
}

md::Shift read_shift(const Field& table) {
  constexpr std::array shifts = {md::Shift::none, md::Shift::energy, md::Shift::force,
                                 md::Shift::smooth};
  const Field field = table.get("shift", std::string("none"));
  return shifts[field.choice({"none", "energy", "force", "smooth"})];
}

}  // namespace warpstep::run
