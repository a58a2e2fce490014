#include "warpstep/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "run/kinds.hpp"
#include "run/plans.hpp"
#include "run/ranks.hpp"
#include "run/settings.hpp"
#include "warpstep/version.hpp"

namespace warpstep {

std::string_view version() { return WARPSTEP_VERSION; }

double Summary::quantity(std::string_view name) const {
  const auto found = std::ranges::find(quantities, name, &Quantity::name);
  if (found == quantities.end()) {
    throw std::out_of_range(fmt::format("A run of kind {} reports no {}.", kind, name));
  }
  return std::visit([](auto value) { return static_cast<double>(value); }, found->value);
}

std::string Summary::json() const {
  run::Node report;
  report.set("version", std::string(version()));
  report.set("kind", kind);
  if (scan) report.set("scan", true);
  report.set("device", device);
  report.set("ranks", std::int64_t{ranks});
  report.set("particles", particles);
  report.set("finished", finished);
  report.set("time", time);
  report.set("seconds", seconds);
  for (const Quantity& each : quantities) {
    std::visit([&](auto value) { report.set(each.name, value); }, each.value);
  }
  report.set("plan", run::to_node(plan));
  report.set("state_hash", fmt::format("{:016x}", state_hash));
  return run::to_json(report);
}

Summary run_file(const std::filesystem::path& file, const RunOptions& options, Observer& observer) {
  return run::together(options, observer, [&](Observer& hearing) {
    run::Settings settings = run::read_settings(file, options.overrides);
    return run::run_settings(settings, options, hearing);
  });
}

Summary run_file(const std::filesystem::path& file, const RunOptions& options) {
  Observer silent;
  return run_file(file, options, silent);
}

Summary run_text(std::string_view toml, const RunOptions& options, Observer& observer) {
  return run::together(options, observer, [&](Observer& hearing) {
    run::Settings settings = run::parse_settings(toml, "warpstep.toml", options.overrides);
    return run::run_settings(settings, options, hearing);
  });
}

Summary run_text(std::string_view toml, const RunOptions& options) {
  Observer silent;
  return run_text(toml, options, silent);
}

}  // namespace warpstep
