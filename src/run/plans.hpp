#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "run/field.hpp"
#include "run/node.hpp"
#include "warpstep/run.hpp"
#include "warpstep/tune/space.hpp"
#include "warpstep/tune/tuner.hpp"

/// Plans in settings and in reports.
namespace warpstep::run {

Node::Value to_node(const tune::Value& value);
Node::Table to_node(const tune::Plan& plan);

/// `[plan]`: knobs that the user pins.
class Pins {
 public:
  /// A knob of `foreign`, the space of the other kind of device, is set aside with a warning if
  /// `own` lacks it, so that one run file serves both. Any other unknown knob is refused.
  Pins(const Field& root, const tune::Space& own, const tune::Space& foreign, Observer& observer);

  [[nodiscard]] bool empty() const { return fields_.empty(); }
  /// Throws InputError for a value that its knob cannot take, alone or beside the others.
  [[nodiscard]] tune::Proposal applied_to(tune::Proposal proposal) const;

 private:
  std::vector<Field> fields_;
};

/// More work than will ever be done.
inline constexpr std::int64_t endless = std::int64_t{1} << 60;

/// `device`, `particles`, `plan`, `guess`, `space` and `reasons`. `first` is the plan that a run
/// would start on.
Node report_plans(std::string device, std::int64_t particles, const tune::Proposal& proposal,
                  const tune::Plan& first);

/// For each record its `plan`, and unless it failed its `time_us` for a unit of work.
Node::List report_sweep(const std::vector<tune::Record>& records);

}  // namespace warpstep::run
