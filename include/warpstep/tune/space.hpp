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

/// As a user would type it, with digits enough to read back: `true`, `256`, `0.4`, `binned`.
std::string to_string(const Value& value);
/// `lanes = 4, skin = 0.4`.
std::string to_string(const Plan& plan);

/// A choice that changes speed and nothing else.
struct Knob {
  std::string name;
  std::vector<Value> values;  ///< All of one type; numbers in rising order.
  /// Set for a knob that may be pinned to any non-negative number, not only to one of `values`.
  bool pins_freely = false;
};

/// `low`, twice that, and so on up to `high`.
std::vector<Value> doublings(std::int64_t low, std::int64_t high);

/// Knobs, and the rules that their values must obey together.
class Space {
 public:
  using Rule = std::function<bool(const Plan&)>;

  void add(Knob knob);
  /// `reason` says in the user's words what the rule demands.
  void require(std::string reason, Rule rule);
  /// Leaves a knob one value; a whole number serves for a real one, and the reverse. Throws
  /// InputError for an unknown knob or a value that it cannot take.
  void pin(const std::string& name, const Value& value);

  [[nodiscard]] const std::vector<Knob>& knobs() const { return knobs_; }
  [[nodiscard]] bool contains(const Plan& plan) const;
  /// Whether a plan made of the knobs' own values obeys every rule.
  [[nodiscard]] bool allows(const Plan& plan) const;
  /// The valid plan that differs from `wish` in the fewest knobs, and in those by the least. `wish`
  /// may lack knobs or hold foreign values. Throws InputError, naming the rule, if none is valid.
  [[nodiscard]] Plan nearest(const Plan& wish) const;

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

  /// Adds a knob, with the guess for it and why.
  void offer(Knob knob, Value value, std::string reason);

  /// Pins these knobs, moves the guess to the nearest plan that is still valid, and amends the
  /// reasons. Throws InputError as `Space::pin` and `Space::nearest` do.
  void pin(const Plan& pins);
};

}  // namespace warpstep::tune
