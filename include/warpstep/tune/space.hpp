#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace warpstep::tune {

using Value = std::variant<bool, std::int64_t, double, std::string>;

/// A value for each knob, by name.
using Plan = std::map<std::string, Value, std::less<>>;

/// A choice that changes speed and nothing else.
struct Knob {
  std::string name;
  std::vector<Value> values;  ///< All of one type; numbers in rising order.
  /// Set for a knob that may be pinned to any non-negative number, not only to one of `values`.
  bool pins_freely = false;
};

/// Knobs, and the rules that their values must obey together.
class Space {
 public:
  using Rule = std::function<bool(const Plan&)>;

  void add(Knob knob);
  /// `reason` says in the user's words what the rule demands.
  void require(std::string reason, Rule rule);
  /// Leaves a knob one value. Throws InputError for an unknown knob or a value that it cannot take.
  void pin(const std::string& name, const Value& value);

  [[nodiscard]] const std::vector<Knob>& knobs() const { return knobs_; }
  [[nodiscard]] bool contains(const Plan& plan) const;

 private:
  struct Constraint {
    std::string reason;
    Rule rule;
  };
  std::vector<Knob> knobs_;
  std::vector<Constraint> constraints_;
};

/// What a program offers the tuner before anything is measured.
struct Proposal {
  Space space;
  Plan guess;
  std::map<std::string, std::string, std::less<>> reasons;  ///< Why the guess, for each knob.
};

}  // namespace warpstep::tune
