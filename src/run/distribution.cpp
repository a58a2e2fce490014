#include "run/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace warpstep::run {
namespace {

using Shape = Distribution::Shape;

/// Bounds that keep less than this would make drawing slow, and are more likely a slip.
constexpr double least_share_kept = 1e-3;

double share_below(const Distribution& law, double value) {
  if (law.shape == Shape::normal) {
    return std::erfc((law.centre - value) / (law.sigma * std::numbers::sqrt2)) / 2;
  }
  const double scaled = std::max(value, 0.0) / law.sigma;
  return -std::expm1(-scaled * scaled / 2);
}

Distribution read_uniform(const Field& table) {
  constexpr std::string_view advice =
      "Write a draw like { from = 1, to = 2 }, { mean = 1, sigma = 0.1 } or { rayleigh = 0.1 }.";
  const Field from = table.require("from", advice);
  const Field to = table.require("to", advice);
  if (const std::optional<Field> power = table.find("power")) {
    table.allow({"power", "from", "to"});
    return {.shape = power->real() == -1 ? Shape::log_uniform : Shape::power_law,
            .power = power->real(),
            .from = from.positive(),
            .to = to.positive()};
  }
  const std::optional<Field> log = table.find("log");
  if (log && log->flag()) {
    return {.shape = Shape::log_uniform, .from = from.positive(), .to = to.positive()};
  }
  return {.shape = Shape::uniform, .from = from.real(), .to = to.real()};
}

Distribution read_unbounded(const Field& table, std::optional<double> usual) {
  if (const std::optional<Field> scale = table.find("rayleigh")) {
    table.allow({"rayleigh", "from", "to"});
    return {.shape = Shape::rayleigh, .sigma = scale->positive()};
  }
  table.allow({"mean", "sigma", "from", "to"});
  constexpr std::string_view advice = "Write a normal draw like { mean = 1, sigma = 0.1 }.";
  return {.shape = Shape::normal,
          .centre = (usual ? table.get("mean", *usual) : table.require("mean", advice)).real(),
          .sigma = table.require("sigma", advice).positive()};
}

}  // namespace

double Distribution::draw(const RandomStream& stream, std::uint32_t first_id,
                          std::uint32_t second_id) const {
  if (shape == Shape::fixed) return centre;
  if (shape == Shape::uniform) return std::lerp(from, to, stream.uniform(0, first_id, second_id));
  if (shape == Shape::log_uniform) {
    return from * std::pow(to / from, stream.uniform(0, first_id, second_id));
  }
  if (shape == Shape::power_law) {
    // Measured from the likelier end, so that no power overflows.
    const auto [low, high] = std::minmax(from, to);
    const auto [likely, rare] = power < -1 ? std::pair(low, high) : std::pair(high, low);
    const double share =
        std::lerp(1.0, std::pow(rare / likely, power + 1), stream.uniform(0, first_id, second_id));
    return likely * std::pow(share, 1 / (power + 1));
  }
  for (std::uint64_t attempt = 0;; ++attempt) {
    const double value =
        shape == Shape::normal
            ? centre + sigma * stream.normals(attempt, first_id, second_id)[0]
            : sigma * std::sqrt(-2 * std::log(stream.uniform(attempt, first_id, second_id)));
    if (value >= from && value <= to) return value;
  }
}

Distribution read_distribution(const Field& field, std::optional<double> usual) {
  if (!field.is_table()) return {.centre = field.real()};
  field.allow({"from", "to", "log", "power", "mean", "sigma", "rayleigh"});
  if (!field.find("mean") && !field.find("sigma") && !field.find("rayleigh")) {
    return read_uniform(field);
  }
  Distribution law = read_unbounded(field, usual);
  if (const std::optional<Field> from = field.find("from")) law.from = from->real();
  if (const std::optional<Field> to = field.find("to")) law.to = to->real();
  if (share_below(law, law.to) - share_below(law, law.from) < least_share_kept) {
    field.refuse("keeps under a thousandth of its draws between from and to. Widen the bounds.");
  }
  return law;
}

}  // namespace warpstep::run
