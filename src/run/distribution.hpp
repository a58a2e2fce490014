#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "core/philox.hpp"
#include "run/field.hpp"

namespace warpstep::run {

/// A number that a run file gives outright, or leaves to chance.
struct Distribution {
  enum class Shape : std::uint8_t { fixed, uniform, log_uniform, normal, rayleigh, power_law };

  Shape shape = Shape::fixed;
  double centre = 0;  ///< The fixed value, or the normal's mean.
  double sigma = 0;
  double power = 0;  ///< A power law's density is proportional to the value to this power.
  /// What falls outside these is drawn again.
  double from = -std::numeric_limits<double>::infinity();
  double to = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool random() const { return shape != Shape::fixed; }
  /// A function of the stream and the two ids alone.
  [[nodiscard]] double draw(const RandomStream& stream, std::uint32_t first_id,
                            std::uint32_t second_id) const;
};

/// A number; `{ from, to }`, uniform, or with `log = true` uniform in the logarithm, or with
/// `power` a power law; `{ mean, sigma }`, normal; or `{ rayleigh }`. The last two take `from` and
/// `to` as bounds. `mean` may be left out where there is a `usual` value.
Distribution read_distribution(const Field& field, std::optional<double> usual = {});

}  // namespace warpstep::run
