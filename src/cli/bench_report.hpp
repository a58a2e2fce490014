#pragma once

#include <optional>
#include <string>
#include <utility>

#include "run/node.hpp"
#include "warpstep/version.hpp"

namespace warpstep::cli {

/// What a timed benchmark prints under --json. Ensembles have no precision to choose.
inline run::Node bench_report(const std::string& device,
                              const std::optional<std::string>& precision,
                              run::Node::List results) {
  run::Node report;
  report.set("version", std::string(version()));
  report.set("device", device);
  if (precision) report.set("precision", *precision);
  report.set("results", std::move(results));
  return report;
}

}  // namespace warpstep::cli
