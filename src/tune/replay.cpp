#include "warpstep/tune/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>
#include <utility>

#include "tune/search.hpp"
#include "warpstep/error.hpp"

namespace warpstep::tune {
namespace {

void check_rows(const MeasuredSpace& measured) {
  for (std::size_t r = 0; r < measured.rows.size(); ++r) {
    const auto& [values, time] = measured.rows[r];
    if (values.size() != measured.knobs.size()) {
      throw InputError(fmt::format("Row {} has {} values for {} knobs. Give one for each.", r + 1,
                                   values.size(), measured.knobs.size()));
    }
    if (time && (!std::isfinite(*time) || *time <= 0)) {
      throw InputError(fmt::format(
          "Row {} has the time {}. Give a positive one, or none for a plan that failed.", r + 1,
          *time));
    }
    const auto is_nan = [](const Value& value) {
      return std::holds_alternative<double>(value) && std::isnan(std::get<double>(value));
    };
    if (std::ranges::any_of(values, is_nan)) {
      throw InputError(fmt::format("Row {} has a knob that is NaN. Give it a value.", r + 1));
    }
  }
  if (std::ranges::none_of(measured.rows, [](const auto& row) { return row.time.has_value(); })) {
    throw InputError("No plan in the space has a time. Give at least one that ran.");
  }
}

Space space_of(const MeasuredSpace& measured) {
  Space space;
  for (std::size_t k = 0; k < measured.knobs.size(); ++k) {
    std::set<Value> values;
    for (const auto& row : measured.rows) values.insert(row.values[k]);
    space.add({.name = measured.knobs[k], .values = {values.begin(), values.end()}});
  }
  return space;
}

}  // namespace

Replay replay(const MeasuredSpace& measured, int evaluations, int seeds) {
  if (evaluations < 1 || seeds < 1) {
    throw InputError(fmt::format(
        "Cannot replay {} evaluations for {} seeds. Use 1 or more of each.", evaluations, seeds));
  }
  check_rows(measured);

  Lattice lattice(space_of(measured));
  std::unordered_map<Point, double> times;
  std::vector<Point> points;
  Replay result;
  result.best_time = failure;
  double worst_time = 0;
  for (const auto& [values, time] : measured.rows) {
    Point point = 0;
    for (std::size_t k = 0; k < values.size(); ++k) {
      const std::vector<Value>& known = lattice.knobs()[k].values;
      point =
          lattice.with_digit(point, k, std::ranges::lower_bound(known, values[k]) - known.begin());
    }
    if (!times.emplace(point, time.value_or(failure)).second) {
      throw InputError(fmt::format("Row {} repeats the plan {}. Give each plan one row.",
                                   points.size() + 1, to_string(lattice.plan(point))));
    }
    points.push_back(point);
    result.best_time = std::min(result.best_time, time.value_or(failure));
    worst_time = std::max(worst_time, time.value_or(0));
  }
  lattice.restrict_to(std::move(points));

  for (int seed = 0; seed < seeds; ++seed) {
    Search search(lattice, static_cast<std::uint64_t>(seed));
    double found = worst_time;
    // Once the best is found, no later evaluation can change the ratio.
    for (int i = 0; i < evaluations && found > result.best_time; ++i) {
      const std::optional<Point> point = search.next();
      if (!point) break;
      search.observe(*point, std::log(times.at(*point)));
      found = std::min(found, times.at(*point));
    }
    result.ratios.push_back(found / result.best_time);
    result.ratio += result.ratios.back();
  }
  result.ratio /= seeds;
  return result;
}

}  // namespace warpstep::tune
