#include "run/gravity/header_units.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>

#include "io/text.hpp"
#include "io/unit_names.hpp"

namespace warpstep::run {
namespace {

using io::Dimension;

/// The unit of each dimension but the angle, in SI; 0 where it is not known.
class Measures {
 public:
  double& operator[](Dimension dimension) { return in_si_[static_cast<std::size_t>(dimension)]; }

 private:
  std::array<double, 4> in_si_{};
};

bool differ(double a, double b) { return std::abs(a / b - 1) > 0.01; }

double in_si(std::string_view unit) { return io::find_unit(unit)->in_si; }

Measures measures_of(const Scales& scales) {
  Measures measures;
  measures[Dimension::mass] = in_si("msun") / scales.solar_mass;
  measures[Dimension::length] = in_si("au") / scales.au;
  measures[Dimension::time] = in_si("yr") / scales.year;
  measures[Dimension::speed] = in_si("km/s") / scales.km_per_s;
  return measures;
}

/// G in these units; 0 if they are too few to tell.
double gravity_in(Measures measures) {
  const double length = measures[Dimension::length];
  double speed = measures[Dimension::speed];
  if (speed == 0 && measures[Dimension::time] > 0) speed = length / measures[Dimension::time];
  if (length == 0 || speed == 0) return 0;
  return newtons_constant * measures[Dimension::mass] / (length * speed * speed);
}

}  // namespace

void compare_units(const io::BodyFile& file, const Units& units, Observer& observer) {
  // Without named units, the first column of each dimension sets the measure for the others.
  Measures measures = units.scales ? measures_of(*units.scales) : Measures{};
  std::vector<std::string> named;
  std::vector<std::string> odd;
  for (const io::Column& column : file.columns) {
    const auto unit = io::find_unit(column.unit);
    if (!column.used() || !unit || unit->dimension == Dimension::angle) continue;
    std::string text = fmt::format("{} in {}", column.meaning(), column.unit);
    double& measure = measures[unit->dimension];
    if (measure == 0) {
      measure = unit->in_si;
      named.push_back(std::move(text));
    } else if (differ(measure, unit->in_si)) {
      odd.push_back(std::move(text));
    }
  }

  const auto warn = [&](const std::vector<std::string>& columns, std::string_view remark) {
    observer.warn(fmt::format("{}: the header gives {}, {}. No units are converted.", file.name,
                              fmt::join(columns, ", "), remark));
  };
  if (!odd.empty()) {
    warn(odd, units.scales ? fmt::format("unlike units = \"{}\"", units.name)
                           : "unlike its other columns");
  }
  if (named.empty()) return;
  if (const double implied = gravity_in(measures); implied == 0) {
    if (units.gravity == 1) warn(named, "and the run has G = 1");
  } else if (differ(implied, units.gravity)) {
    warn(named,
         fmt::format("in which G is {:.3g}, and the run has G = {}", implied, units.gravity));
  }
}

void compare_angles(const io::BodyFile& file, const Field& angles, double radians) {
  for (const io::Column& column : file.columns) {
    const auto unit = io::find_unit(column.unit);
    if (!column.used() || !unit || unit->dimension != Dimension::angle) continue;
    if (!differ(unit->in_si, radians)) continue;
    angles.refuse(fmt::format("contradicts {}, whose header gives {} in {}. Correct one of them.",
                              file.name, column.meaning(), io::excerpt(column.unit)));
  }
}

}  // namespace warpstep::run
