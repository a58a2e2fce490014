#include "warpstep/tune/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "core/edit_distance.hpp"
#include "warpstep/error.hpp"

namespace warpstep::tune {
namespace {

std::optional<double> as_number(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

/// `value` in the type of `model`, where that loses nothing.
Value converted_like(const Value& model, const Value& value) {
  const std::optional<double> number = as_number(value);
  if (!number || model.index() == value.index()) return value;
  if (std::holds_alternative<double>(model)) return *number;
  const bool whole = std::abs(*number) < 0x1p53 && *number == std::trunc(*number);
  if (std::holds_alternative<std::int64_t>(model) && whole) {
    return static_cast<std::int64_t>(*number);
  }
  return value;
}

bool has_value(const Knob& knob, const Value& value) {
  return std::ranges::find(knob.values, value) != knob.values.end();
}

/// The index of the knob's value that is nearest to what `wish` holds for it.
std::size_t nearest_index(const Knob& knob, const Plan& wish) {
  const auto wished = wish.find(knob.name);
  if (wished == wish.end()) return 0;
  const auto gap = [&](const Value& value) {
    const std::optional<double> a = as_number(value);
    const std::optional<double> b = as_number(wished->second);
    if (a && b) return std::abs(*a - *b);
    return value == wished->second ? 0.0 : 1.0;
  };
  return static_cast<std::size_t>(std::ranges::min_element(knob.values, {}, gap) -
                                  knob.values.begin());
}

/// Looks for a plan that obeys a rule, changing ever more knobs of a starting plan.
class Repair {
 public:
  Repair(const std::vector<Knob>& knobs, const Plan& wish, Space::Rule rule)
      : knobs_(knobs), rule_(std::move(rule)) {
    for (const Knob& knob : knobs) {
      start_.push_back(nearest_index(knob, wish));
      plan_[knob.name] = knob.values[start_.back()];
    }
  }

  std::optional<Plan> find() {
    for (std::size_t changes = 0; changes <= knobs_.size() && !found_; ++changes) {
      vary(0, changes, 0);
    }
    return found_;
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): no deeper than there are knobs.
  void vary(std::size_t first_knob, std::size_t changes, std::size_t distance) {
    if (distance >= found_distance_) return;
    if (changes == 0) {
      if (!rule_(plan_)) return;
      found_ = plan_;
      found_distance_ = distance;
      return;
    }
    for (std::size_t k = first_knob; k + changes <= knobs_.size(); ++k) {
      Value& value = plan_[knobs_[k].name];
      for (std::size_t i = 0; i < knobs_[k].values.size(); ++i) {
        if (i == start_[k]) continue;
        value = knobs_[k].values[i];
        vary(k + 1, changes - 1, distance + std::max(i, start_[k]) - std::min(i, start_[k]));
      }
      value = knobs_[k].values[start_[k]];
    }
  }

  std::span<const Knob> knobs_;
  Space::Rule rule_;
  std::vector<std::size_t> start_;
  Plan plan_;
  std::optional<Plan> found_;
  std::size_t found_distance_ = std::numeric_limits<std::size_t>::max();
};

template <class Range, class Name>
std::string listed(const Range& range, std::string_view separator, Name name) {
  std::string text;
  for (const auto& element : range) {
    if (!text.empty()) text += separator;
    text += std::invoke(name, element);
  }
  return text;
}

[[noreturn]] void refuse_unknown_knob(const std::string& name, const std::vector<Knob>& knobs) {
  if (knobs.empty()) throw InputError(fmt::format("{} is not a knob: there are none here.", name));
  const auto closest = std::ranges::min_element(
      knobs, {}, [&](const Knob& knob) { return edit_distance(name, knob.name); });
  throw InputError(fmt::format("{} is not a knob here. Did you mean {}? The knobs are {}.", name,
                               closest->name, listed(knobs, ", ", &Knob::name)));
}

[[noreturn]] void refuse_value(const Knob& knob, const Value& value) {
  const bool text = std::holds_alternative<std::string>(value);
  const bool whole = std::holds_alternative<std::int64_t>(knob.values.front());
  throw InputError(fmt::format(
      "{} cannot be {} here. Use {} {}.", knob.name,
      text ? '"' + to_string(value) + '"' : to_string(value),
      knob.pins_freely ? fmt::format("a {}number from 0 up, such as", whole ? "whole " : "")
                       : "one of",
      listed(knob.values, ", ", [](const Value& choice) { return to_string(choice); })));
}

}  // namespace

std::string to_string(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string to_string(const Plan& plan) {
  return listed(plan, ", ",
                [](const auto& entry) { return entry.first + " = " + to_string(entry.second); });
}

void Space::add(Knob knob) {
  if (knob.values.empty()) {
    throw InputError(fmt::format("The knob {} has no values. Give it at least one.", knob.name));
  }
  if (std::ranges::find(knobs_, knob.name, &Knob::name) != knobs_.end()) {
    throw InputError(fmt::format("Two knobs are called {}. Rename one.", knob.name));
  }
  // Values computed from a workload may coincide, and a twin would only be measured twice.
  for (Value& value : std::exchange(knob.values, {})) {
    if (!has_value(knob, value)) knob.values.push_back(std::move(value));
  }
  knobs_.push_back(std::move(knob));
}

void Space::require(std::string reason, Rule rule) {
  constraints_.push_back({.reason = std::move(reason), .rule = std::move(rule)});
}

void Space::pin(const std::string& name, const Value& value) {
  const auto knob = std::ranges::find(knobs_, name, &Knob::name);
  if (knob == knobs_.end()) refuse_unknown_knob(name, knobs_);
  const Value pinned = converted_like(knob->values.front(), value);
  const double number = as_number(pinned).value_or(-1);
  const bool free = knob->pins_freely && pinned.index() == knob->values.front().index() &&
                    std::isfinite(number) && number >= 0;
  if (!free && !has_value(*knob, pinned)) refuse_value(*knob, value);
  knob->values = {pinned};
}

bool Space::contains(const Plan& plan) const {
  const auto is_set = [&](const Knob& knob) {
    const auto entry = plan.find(knob.name);
    return entry != plan.end() && has_value(knob, entry->second);
  };
  return plan.size() == knobs_.size() && std::ranges::all_of(knobs_, is_set) && allows(plan);
}

bool Space::allows(const Plan& plan) const {
  return std::ranges::all_of(constraints_, [&](const Constraint& c) { return c.rule(plan); });
}

Plan Space::nearest(const Plan& wish) const {
  if (auto plan = Repair(knobs_, wish, [this](const Plan& p) { return allows(p); }).find()) {
    return *std::move(plan);
  }

  // Blame only the rules that it takes to leave nothing.
  Space blamed = *this;
  for (std::size_t i = constraints_.size(); i-- > 0;) {
    Space without = blamed;
    without.constraints_.erase(without.constraints_.begin() + static_cast<std::ptrdiff_t>(i));
    if (!Repair(knobs_, wish, [&](const Plan& p) { return without.allows(p); }).find()) {
      blamed = std::move(without);
    }
  }
  Plan fixed;
  for (const Knob& knob : knobs_) {
    if (knob.values.size() == 1) fixed[knob.name] = knob.values.front();
  }
  throw InputError(fmt::format(
      "No plan is valid{}: {}. {}", fixed.empty() ? "" : " with " + to_string(fixed),
      listed(blamed.constraints_, "; and ", &Constraint::reason),
      fixed.empty() ? "Give the knobs more values." : "Pin fewer knobs, or other values."));
}

std::vector<Value> doublings(std::int64_t low, std::int64_t high) {
  std::vector<Value> values;
  for (std::int64_t value = low; value > 0 && value <= high; value *= 2) {
    values.emplace_back(value);
    if (value > high / 2) break;
  }
  return values;
}

void Proposal::offer(Knob knob, Value value, std::string reason) {
  guess[knob.name] = std::move(value);
  reasons[knob.name] = std::move(reason);
  space.add(std::move(knob));
}

void Proposal::pin(const Plan& pins) {
  for (const auto& [name, value] : pins) space.pin(name, value);
  Plan moved = space.nearest(guess);
  for (const auto& [name, value] : moved) {
    if (pins.contains(name)) {
      reasons[name] = "Pinned.";
    } else if (guess.contains(name) && guess[name] != value) {
      reasons[name] = fmt::format("The nearest to {} that the pins allow.", to_string(guess[name]));
    }
  }
  guess = std::move(moved);
}

}  // namespace warpstep::tune
