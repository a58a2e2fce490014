#include "run/ensemble/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace warpstep::run {

void Gauges::add(const Clock& clock) {
  if (!furthest || std::tie(clock.is_active, clock.elapsed, furthest->system) >
                       std::tie(furthest->is_active, furthest->elapsed, clock.system)) {
    furthest = clock;
  }
}

void Gauges::add(const Gauges& other) {
  largest_error = std::max(largest_error, other.largest_error);
  active_errors.insert(active_errors.end(), other.active_errors.begin(), other.active_errors.end());
  if (other.furthest) add(*other.furthest);
}

Gauges gauges_of(const ensemble::Snapshot& snapshot, std::span<const double> start_times) {
  const ensemble::Ensemble& now = snapshot.ensemble;
  Gauges gauges;
  gauges.active_errors.reserve(now.size());
  for (std::size_t system = 0; system < now.size(); ++system) {
    const bool is_active = now.statuses[system] != ensemble::Status::disabled;
    const double time = now.times[system];
    gauges.add(Gauges::Clock{is_active, std::abs(time - start_times[system]), system, time});
    gauges.largest_error = std::max(gauges.largest_error, snapshot.energy_errors[system]);
    if (is_active) gauges.active_errors.push_back(snapshot.energy_errors[system]);
  }
  return gauges;
}

std::vector<Quantity> name_quantities(Gauges gauges, const ensemble::Counts& counts) {
  std::vector<double>& errors = gauges.active_errors;
  const auto middle = errors.begin() + std::ssize(errors) / 2;
  std::ranges::nth_element(errors, middle);
  return {{"systems", counts.systems},
          {"active", counts.systems - counts.disabled},
          {"system_steps", counts.system_steps},
          {"energy_error", gauges.largest_error},
          {"median_energy_error", errors.empty() ? 0.0 : *middle}};
}

std::vector<Quantity> ensemble_log_row(Gauges gauges, const ensemble::Counts& counts) {
  std::vector<Quantity> row = {{"step", counts.system_steps}, {"time", gauges.time()}};
  for (const Quantity& each : name_quantities(std::move(gauges), counts)) row.push_back(each);
  return row;
}

Summary summarise_ensemble(const ensemble::Snapshot& snapshot, const ensemble::Counts& counts,
                           std::span<const double> start_times, double seconds) {
  Gauges gauges = gauges_of(snapshot, start_times);
  const double time = gauges.time();
  std::vector<Quantity> quantities = name_quantities(std::move(gauges), counts);
  const auto steps = static_cast<double>(counts.system_steps);
  quantities.push_back({"system_steps_per_second", seconds > 0 ? steps / seconds : 0.0});
  return {.kind = "ensemble",
          .device = {},
          .particles = std::ranges::count(snapshot.gone, false),
          .time = time,
          .seconds = seconds,
          .plan = {},
          .state_hash = state_hash(snapshot),
          .folder = {},
          .quantities = std::move(quantities)};
}

std::array<std::optional<std::string>, 2> doubts_about(const ensemble::Snapshot& snapshot,
                                                       std::span<const std::string> labels,
                                                       std::string_view events) {
  constexpr double ruinous_energy_error = 0.1;
  const auto label = [&](std::size_t system) {
    return labels.empty() ? std::to_string(system) : labels[system];
  };
  std::array<std::optional<std::string>, 2> doubts;
  const std::vector<ensemble::Reason>& reasons = snapshot.reasons;
  if (const auto first = std::ranges::find(reasons, ensemble::Reason::blow_up);
      first != reasons.end()) {
    doubts[0] = fmt::format(
        "{} of the systems blew up, the first being system {}; see {}. A collision rule or "
        "\"radau\" may carry them further.",
        std::ranges::count(reasons, *first), label(first - reasons.begin()), events);
  }
  const std::vector<double>& errors = snapshot.energy_errors;
  const auto is_ruined = [](double error) { return error > ruinous_energy_error; };
  if (const auto first = std::ranges::find_if(errors, is_ruined); first != errors.end()) {
    doubts[1] = fmt::format(
        "{} of the systems end with an energy error above {}, the first being system {}. Their "
        "orbits are not to be trusted: use a shorter step, a stop rule or \"radau\".",
        std::ranges::count_if(errors, is_ruined), ruinous_energy_error,
        label(first - errors.begin()));
  }
  return doubts;
}

}  // namespace warpstep::run
