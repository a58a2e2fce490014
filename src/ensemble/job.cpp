#include "ensemble/job.hpp"

#include <cmath>
#include <utility>

namespace warpstep::ensemble {
namespace {

Limit limit_of(const std::optional<Rule>& rule) {
  return rule ? Limit{true, rule->action, rule->threshold} : Limit{};
}

double pace_of(const Stage& stage) {
  // On a circle, the series' last term is (n h)^7 / 7! of its first.
  if (stage.method == Method::radau) return std::pow(5040 * stage.tolerance, 1.0 / 7);
  return stage.dt.value == 0 ? std::sqrt(stage.eta) : 0;
}

}  // namespace

RowLayout layout_of(const Stage& stage) {
  RowLayout layout{.size = doubles_in<Body> + state_size(stage.method) * (stage.megno ? 2 : 1)};
  const auto append = [&](int doubles) {
    return std::exchange(layout.size, layout.size + doubles);
  };
  if (stage.extremes) layout.range = append(doubles_in<Range<double>>);
  if (stage.transits) layout.sky = append(doubles_in<Sky<double>>);
  return layout;
}

Job make_job(const Ensemble& ensemble, const Stage& stage) {
  const Stops& stops = stage.stops;
  const double light = ensemble.light_speed;
  return {.method = stage.method,
          .megno = stage.megno,
          .watches = stops.collision || stops.close_encounter || stops.ejection || stops.crossing ||
                     stage.extremes || stage.transits,
          .looks = stops.energy_error || stage.transits || !stage.rv_times.empty(),
          .layout = layout_of(stage),
          .gravity = ensemble.gravity,
          .relativity = light > 0 ? 6 / (light * light) : 0,
          .pace = pace_of(stage),
          .min_step = stage.min_dt,
          .collision = limit_of(stops.collision),
          .close_encounter = limit_of(stops.close_encounter),
          .ejection = limit_of(stops.ejection),
          .crossing = limit_of(stops.crossing),
          .energy_error = limit_of(stops.energy_error),
          .corrector = make_corrector(stage.corrector),
          .radau = stage.method == Method::radau ? make_radau_tables() : RadauTables{}};
}

}  // namespace warpstep::ensemble
