#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/origins.hpp"
#include "analysis/table.hpp"
#include "core/configuration.hpp"

namespace warpstep::analysis {

/// A function of each particle's displacement, by type and lag, averaged over time origins.
/// Memory grows as the logarithm of the number of frames.
class SelfCorrelation {
 public:
  enum class Function : std::uint8_t { msd, fs, alpha2 };

  struct Options {
    Function function = Function::msd;
    Vec3d axes = {1, 1, 1};             ///< 1 for each that counts, and 0 for the rest.
    std::vector<double> wavenumbers{};  ///< For each type, with `fs`.
    std::int64_t dense_lags = 64;       ///< See `compares`.
    int threads = 1;
  };

  /// Types are those of `first`.
  SelfCorrelation(const Configuration& first, Options options);

  /// Starts a series of frames at these times, which rise. No lag reaches from one series into the
  /// next. Returns how many of its frames will be left out.
  std::int64_t begin_series(std::span<const double> times);
  /// The next frame of the series, as displacements from any fixed places.
  void add(const std::vector<Vec3d>& moved);

  /// `time`, the function of all particles and of each type, and how many `origins` each row has.
  [[nodiscard]] Table table() const;

 private:
  /// Over particles and origins: of r^2 and r^4, or for `fs` of the cosines.
  struct Sums {
    double first = 0;
    double second = 0;
  };
  struct Row {
    std::vector<Sums> by_type;
    double origins = 0;
  };
  struct Origin {
    std::int64_t place;
    double time;
    std::vector<Vec3d> moved;
  };

  [[nodiscard]] std::vector<Sums> compare(const std::vector<Vec3d>& from,
                                          const std::vector<Vec3d>& to) const;
  void record(double lag, const std::vector<Sums>& by_type);
  [[nodiscard]] double value_of(Sums sums, double terms) const;

  Options options_;
  std::vector<std::string> type_names_;
  std::vector<std::uint32_t> types_;
  std::vector<double> members_;
  std::map<double, Row> rows_;  ///< By lag.

  // Of the present series.
  std::vector<double> times_;
  Origins origins_;
  std::size_t next_ = 0;
  std::vector<Origin> kept_;
};

}  // namespace warpstep::analysis
