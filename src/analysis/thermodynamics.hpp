#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/statistics.hpp"
#include "analysis/table.hpp"

/// What a stage's log gives. Columns are known by Warpstep's names or LAMMPS's, in any letter case.
namespace warpstep::analysis {

struct LogOptions {
  int dimensions = 3;  ///< For the virial, where the log has no `W`.
  std::optional<double> particles{};
  std::optional<double> dt{};      ///< Where the log has steps and no times.
  std::optional<double> window{};  ///< By default the Green-Kubo integral ends at its first peak.
  std::string units = "lj";        ///< By LAMMPS's name. The formulas hold in no others.
};

struct LogSummary {
  struct Entry {
    std::string quantity;
    Estimate estimate;
  };

  std::vector<Entry> entries;
  std::vector<std::string> remarks;  ///< Why something is left out, for the user.
};

/// The mean of every column but the clock, and then whatever of the heat capacity, the
/// virial-energy correlation and the viscosity the columns allow.
LogSummary summarize_log(const Table& log, const LogOptions& options);

/// The table of StressCorrelator, from the longest run of evenly spaced rows. Throws InputError if
/// columns are missing, or the units are not reduced.
Table stress_correlation(const Table& log, const LogOptions& options);

}  // namespace warpstep::analysis
