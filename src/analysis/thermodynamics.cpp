#include "analysis/thermodynamics.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "analysis/stress_correlator.hpp"
#include "warpstep/error.hpp"

namespace warpstep::analysis {
namespace {

using Names = std::initializer_list<std::string_view>;

/// Fewer say nothing of a variance.
constexpr std::size_t fewest_rows = 10;

bool is_named(const Column& column, Names names) {
  return std::ranges::any_of(names, [&](std::string_view name) {
    return std::ranges::equal(column.name, name, {},
                              [](unsigned char letter) { return std::tolower(letter); });
  });
}

/// The columns that formulas use. One that is missing, or has an empty cell, is empty.
struct Known {
  explicit Known(const Table& table) : log(table) {}

  [[nodiscard]] Series find(Names names) const {
    for (const Column& column : log) {
      const auto filled = [](double value) { return std::isfinite(value); };
      if (is_named(column, names) && std::ranges::all_of(column.values, filled))
        return column.values;
    }
    return {};
  }

  const Table& log;
  Series step = find({"step"});
  Series time = find({"time"});
  Series potential = find({"potential_energy", "poteng", "u"});
  Series kinetic = find({"kinetic_energy", "kineng", "k"});
  Series temperature = find({"temperature", "temp"});
  Series pressure = find({"pressure", "press"});
  Series volume = find({"volume"});
  Series freedom = find({"degrees_of_freedom"});
  Series pxy = find({"pxy"});
  Series pxz = find({"pxz"});
  Series pyz = find({"pyz"});
  Series strain = find({"strain"});
  Series xy = find({"xy"});
};

/// a x + b y.
std::vector<double> combined(double a, Series x, double b, Series y) {
  std::vector<double> sums(x.size());
  for (std::size_t row = 0; row < x.size(); ++row) sums[row] = a * x[row] + b * y[row];
  return sums;
}

double variance(Series values) {
  return jackknife(values, values, [](Covariances moments) { return moments.xx; }).value;
}

bool varies(Series values) { return !values.empty() && variance(values) > 0; }

/// What the energies are to be multiplied by to be totals, as LAMMPS's in reduced units are not.
std::optional<double> extent_of(const Known& known, const LogOptions& options) {
  const bool per_particle = known.freedom.empty() && !known.kinetic.empty() &&
                            !known.temperature.empty() &&
                            2 * mean(known.kinetic) < 3.01 * mean(known.temperature);
  return per_particle ? options.particles : 1;
}

void add_heat_capacity(const Known& known, double extent, const LogOptions& options,
                       LogSummary& summary) {
  if (!varies(known.potential) || known.kinetic.empty() || known.temperature.empty()) return;
  const double temperature = mean(known.temperature);
  if (!(temperature > 0)) return;
  const double ideal = extent * mean(known.kinetic) / temperature;
  const auto in_units = [&](Covariances moments) {
    return moments.xx / (temperature * temperature);
  };

  const std::vector<double> kinetic = combined(extent, known.kinetic, 0, known.kinetic);
  const std::vector<double> energy = combined(extent, known.potential, 1, kinetic);
  std::string name = "heat_capacity";
  Estimate excess;
  if (varies(known.volume)) {
    if (known.pressure.empty()) return;
    name = "isobaric_heat_capacity";
    const auto enthalpy = combined(extent, known.potential, mean(known.pressure), known.volume);
    excess = jackknife(enthalpy, enthalpy, in_units);
  } else if (variance(energy) < 0.1 * variance(kinetic)) {
    // At constant energy (Lebowitz, Percus and Verlet, Phys. Rev. 153, 250, 1967).
    excess = jackknife(kinetic, kinetic, [&](Covariances moments) {
      return ideal / (1 - in_units(moments) / ideal) - ideal;
    });
  } else {
    const auto potential = combined(extent, known.potential, 0, known.potential);
    excess = jackknife(potential, potential, in_units);
  }

  const auto add = [&](const std::string& quantity, double value) {
    summary.entries.push_back({quantity, {value, excess.error, excess.samples}});
    if (const std::optional<double> count = options.particles) {
      summary.entries.push_back(
          {quantity + "_per_particle", {value / *count, excess.error / *count, excess.samples}});
    }
  };
  add(name, ideal + excess.value);
  if (!varies(known.volume)) add("excess_" + name, excess.value);
}

/// W, in the same extent as the potential energy; empty if the columns do not give it.
std::vector<double> virial_of(const Known& known, double extent, int dimensions) {
  if (const Series given = known.find({"w"}); !given.empty()) return {given.begin(), given.end()};
  if (const Series sum = known.find({"virial"}); !sum.empty()) {
    return combined(1.0 / dimensions, sum, 0, sum);
  }
  if (known.pressure.empty() || known.volume.empty() || known.kinetic.empty()) return {};
  return combined(mean(known.volume) / extent, known.pressure, -2.0 / dimensions, known.kinetic);
}

void add_correlation(const Known& known, Series virial, LogSummary& summary) {
  if (!varies(known.potential) || !varies(virial) || varies(known.volume)) return;
  summary.entries.push_back({"R", jackknife(known.potential, virial, [](Covariances moments) {
                               return moments.xy / std::sqrt(moments.xx) / std::sqrt(moments.yy);
                             })});
  summary.entries.push_back({"gamma", jackknife(known.potential, virial, [](Covariances moments) {
                               return moments.xy / moments.xx;
                             })});
}

/// Names the columns for want of which the heat capacity, or R and gamma, are left out.
void remark_on_columns(const Known& known, LogSummary& summary) {
  // Any other table of numbers is not expected to have them.
  if (known.potential.empty() && known.temperature.empty()) return;
  using Lack = std::pair<std::string_view, bool>;
  const auto remark = [&](std::string_view quantities, std::initializer_list<Lack> columns) {
    std::vector<std::string_view> missing;
    for (const auto& [name, lacking] : columns) {
      if (lacking) missing.push_back(name);
    }
    if (missing.empty()) return;
    summary.remarks.push_back(fmt::format("no {}, because there is no full column of {}.",
                                          quantities, fmt::join(missing, " or ")));
  };
  const Lack potential = {"potential_energy (PotEng)", known.potential.empty()};
  const bool isobaric = varies(known.volume);
  remark("heat capacity", {potential,
                           {"kinetic_energy (KinEng)", known.kinetic.empty()},
                           {"temperature (Temp)", known.temperature.empty()},
                           {"pressure (Press)", isobaric && known.pressure.empty()}});
  if (isobaric) return;
  const bool no_virial = known.find({"w", "virial"}).empty();
  remark("R or gamma", {potential,
                        {"kinetic_energy (KinEng)", no_virial && known.kinetic.empty()},
                        {"pressure (Press)", no_virial && known.pressure.empty()},
                        {"volume (Volume)", no_virial && known.volume.empty()}});
}

/// LAMMPS logs no strain, and its tilt may also vary under a barostat.
bool is_sheared(const Known& known) {
  return varies(known.strain) || (varies(known.xy) && !varies(known.volume));
}

std::string not_reduced(const LogOptions& options) {
  return fmt::format(
      R"(the log is in LAMMPS's "{}" units, and the formulas need "lj", where Boltzmann's constant is 1.)",
      options.units);
}

struct EvenRows {
  std::size_t first = 0;
  std::size_t count = 0;
  double interval = 0;
};

/// The longest run of evenly spaced rows; none if the columns give no Green-Kubo integral.
EvenRows rows_for_stress(const Known& known, const LogOptions& options) {
  const bool by_step = known.time.empty();
  const Series clock = by_step ? known.step : known.time;
  if (known.pxy.empty() || known.volume.empty() || known.temperature.empty() ||
      (by_step && !options.dt) || !(mean(known.temperature) > 0)) {
    return {};
  }
  EvenRows best;
  for (std::size_t first = 0, last = 1; last < clock.size(); ++last) {
    const double gap = clock[first + 1] - clock[first];
    if (std::abs(clock[last] - clock[last - 1] - gap) > 0.01 * gap) first = last - 1;
    if (last - first < best.count || clock[last] <= clock[first]) continue;
    const double interval = (clock[last] - clock[first]) / static_cast<double>(last - first);
    best = {first, last - first + 1, interval * (by_step ? *options.dt : 1)};
  }
  return best;
}

Table correlate(const Known& known, EvenRows rows) {
  const bool solid = varies(known.pxz) && varies(known.pyz);
  StressCorrelator correlator(solid ? 3 : 2, rows.interval);
  for (std::size_t row = rows.first; row < rows.first + rows.count; ++row) {
    correlator.add(
        {0, 0, 0, known.pxy[row], solid ? known.pxz[row] : 0, solid ? known.pyz[row] : 0},
        known.volume[row], known.temperature[row]);
  }
  return correlator.table();
}

void add_viscosity(const Known& known, const LogOptions& options, LogSummary& summary) {
  constexpr std::size_t parts = 5;
  const EvenRows rows = rows_for_stress(known, options);
  if (rows.count < fewest_rows || !varies(known.pxy)) return;
  const Table whole = correlate(known, rows);
  const std::vector<double>& times = whole[0].values;
  const std::vector<double>& modulus = whole[1].values;
  if (modulus[1] < 0.5 * modulus[0]) {
    summary.remarks.emplace_back(
        "no viscosity, because the stress loses most of its memory from one row to the next. Log "
        "more often.");
    return;
  }

  const auto end = static_cast<std::size_t>(
      (options.window
           ? std::ranges::upper_bound(times, *options.window * (1 + 1e-9)) - times.begin()
           : std::ranges::find_if(modulus, [](double value) { return value <= 0; }) -
                 modulus.begin()) -
      1);
  const std::size_t length = rows.count / parts;
  if (2 * times[end] > static_cast<double>(length) * rows.interval) {
    summary.remarks.emplace_back(
        "no viscosity, because the integral of the stress's correlation does not end within a "
        "tenth of the stage. Run for longer, or give a shorter --window.");
    return;
  }
  std::vector<double> partial(parts);
  for (std::size_t part = 0; part < parts; ++part) {
    const Table table = correlate(known, {rows.first + part * length, length, rows.interval});
    partial[part] = table[2].values.at(end);
  }
  summary.entries.push_back(
      {"viscosity", {whole[2].values[end], block_average(partial).error, rows.count}});
}

}  // namespace

LogSummary summarize_log(const Table& log, const LogOptions& options) {
  LogSummary summary;
  for (const Column& column : log) {
    std::vector<double> filled = column.values;
    std::erase_if(filled, [](double value) { return std::isnan(value); });
    if (filled.empty() || is_named(column, {"step", "time"})) continue;
    summary.entries.push_back({column.name, block_average(filled)});
  }
  if (log.empty() || log.front().values.size() < fewest_rows) return summary;

  const Known known(log);
  if (options.units != "lj") {
    summary.remarks.push_back("means only, because " + not_reduced(options));
    return summary;
  }
  if (is_sheared(known)) {
    summary.remarks.emplace_back(
        "means only, because the strain changes, and heat capacity, R, gamma and viscosity need "
        "equilibrium.");
    return summary;
  }
  remark_on_columns(known, summary);
  if (const std::optional<double> extent = extent_of(known, options)) {
    add_heat_capacity(known, *extent, options, summary);
    add_correlation(known, virial_of(known, *extent, options.dimensions), summary);
  } else {
    summary.remarks.emplace_back(
        "no heat capacity, R or gamma, because energies are for one particle. Give --particles.");
  }
  add_viscosity(known, options, summary);
  return summary;
}

Table stress_correlation(const Table& log, const LogOptions& options) {
  if (options.units != "lj") throw InputError(not_reduced(options));
  const Known known(log);
  const EvenRows rows = rows_for_stress(known, options);
  if (rows.count == 0) {
    throw InputError(
        "the stress's correlation needs two rows or more of pxy, volume, a temperature above zero, "
        "and time or else step with --dt.");
  }
  return correlate(known, rows);
}

}  // namespace warpstep::analysis
