#include "run/gravity/units.hpp"

#include <array>
#include <numbers>

namespace warpstep::run {
namespace {

// In SI, and exact: the au by IAU 2012 Resolution B2, the parsec by IAU 2015 Resolution B2, and the
// Sun's nominal GM by IAU 2015 Resolution B3.
constexpr double solar_gm = 1.3271244e20;
constexpr double solar_mass = solar_gm / newtons_constant;
constexpr double au = 149'597'870'700;
constexpr double parsec = 648'000 / std::numbers::pi * au;
constexpr double day = 86'400;
constexpr double year = 365.25 * day;
constexpr double speed_of_light = 299'792'458;

constexpr Units physical(std::string_view name, double length, double time, double mass) {
  const double speed = length / time;
  return {.gravity = newtons_constant * mass / (length * speed * speed),
          .name = name,
          .scales = Scales{.solar_mass = solar_mass / mass,
                           .parsec = parsec / length,
                           .au = au / length,
                           .year = year / time,
                           .km_per_s = 1e3 / speed,
                           .speed_of_light = speed_of_light / speed}};
}

constexpr std::array unit_systems = {Units{},
                                     physical("au-day-msun", au, day, solar_mass),
                                     physical("au-yr-msun", au, year, solar_mass),
                                     physical("pc-myr-msun", parsec, 1e6 * year, solar_mass),
                                     physical("pc-kms-msun", parsec, parsec / 1e3, solar_mass),
                                     physical("si", 1, 1, 1)};

}  // namespace

std::optional<Units> find_units(const Field& table) {
  if (!table.find("G") && !table.find("units")) return std::nullopt;
  return require_units(table);
}

Units require_units(const Field& table) {
  const Field field = table.one_of(
      {"G", "units"},
      R"(A file does not say which units it is in. Add G = 1.0, or units = "nbody", "au-day-msun", "au-yr-msun", "pc-myr-msun", "pc-kms-msun" or "si".)");
  if (field.node().key == "G") return {.gravity = field.positive(), .name = ""};
  Words names;
  for (const Units& units : unit_systems) names.push_back(units.name);
  return unit_systems[field.choice(names)];
}

}  // namespace warpstep::run
