#include "run/scan/planning.hpp"

#include <cstdint>
#include <string>
#include <utility>

#include "run/host.hpp"
#include "run/kinds.hpp"
#include "run/scan/ladders.hpp"
#include "run/scan/survey.hpp"

namespace warpstep::run {
namespace {

Node plan_scan_at(Settings& settings, const Venue& venue, Observer& observer) {
  const Scan scan(settings);
  Workshop workshop(scan, settings, form_parties(scan, settings.tree), venue);
  Dealer alone(workshop, nullptr);
  Digest digest(scan, observer);
  Survey survey = survey_scan(scan, settings, alone, digest, observer);
  digest.close();
  Node& table = survey.plan.set("scan", Node::Table{});
  table.set("runs", static_cast<std::int64_t>(scan.runs()));
  table.set("points", static_cast<std::int64_t>(scan.points()));
  table.set("together", static_cast<std::int64_t>(survey.together));
  table.set("reason", workshop.capacity().reason);
  return std::move(survey.plan);
}

}  // namespace

Node plan_scan(Settings& settings, const RunOptions& options, Observer& observer) {
  return plan_scan_at(settings, venue_on(choose_device(options, observer), false), observer);
}

Node plan_scan_for(Settings& settings, std::string_view gpu, Observer& observer) {
  const Venue venue = {.options = {},
                       .cores = usable_cores(),
                       .card = tune::built_in_gpu(gpu),
                       .absent_card = std::string(gpu)};
  return plan_scan_at(settings, venue, observer);
}

Node sweep_scan(Settings& settings, double seconds, const RunOptions& options, Observer& observer) {
  const Scan scan(settings);
  Settings first = scan.settings_of(0);
  observer.note("This times " + scan.describe(0) + " alone.");
  return kind_of(first).sweep(first, seconds, options, observer);
}

}  // namespace warpstep::run
