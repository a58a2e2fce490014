#pragma once

#include <filesystem>
#include <string>
#include <tuple>
#include <vector>

namespace warpstep::run {

/// A run's part of a row of points.csv.
struct StageMeans {
  std::vector<std::string> names;  ///< "hold.pressure", "hold.pressure_error", and so on.
  std::vector<double> values;      ///< NaN where there is nothing to tell.
};

inline auto fields(StageMeans& means) {
  auto& [names, values] = means;
  return std::tie(names, values);
}

/// The mean of each column of a log in each stage, and its error by blocking. If the run has
/// `repeats`, the rows of hold#0, hold#1, ... are one series. The tallies of tempering give their
/// last values. Throws InputError.
StageMeans stage_means(const std::filesystem::path& log, bool repeats);

}  // namespace warpstep::run
