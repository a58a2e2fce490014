#include "run/md/parameters.hpp"

#include <fmt/format.h>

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

md::Shift read_shift(const Field& table) {
  constexpr std::array shifts = {md::Shift::none, md::Shift::energy, md::Shift::force,
                                 md::Shift::smooth};
  const Field field = table.get("shift", std::string("none"));
  return shifts[field.choice({"none", "energy", "force", "smooth"})];
}

}  // namespace warpstep::run
