#include "run/ensemble/stops.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace warpstep::run {
namespace {

using ensemble::Action;
using ensemble::Reason;
using ensemble::Rule;
using ensemble::Stops;

/// How a rule is typed. Its key is the name of its reason.
struct Form {
  Reason reason;
  std::optional<Rule> Stops::*rule;
  std::string_view threshold;  ///< Its key in the rule's table; empty if it has none.
  std::string_view advice;     ///< Empty if the threshold may be left out.
  std::size_t actions;         ///< How many of `actions` it can take.
};

constexpr std::array actions = {Action::stop, Action::remove, Action::merge};
constexpr std::array forms = {Form{Reason::ejection, &Stops::ejection, "distance",
                                   "Give the distance from the barycentre.", 2},
                              Form{Reason::close_encounter, &Stops::close_encounter, "distance",
                                   "Give the distance in mutual Hill radii.", 3},
                              Form{Reason::collision, &Stops::collision, "distance", "", 3},
                              Form{Reason::crossing, &Stops::crossing, "", "", 2},
                              Form{Reason::energy_error, &Stops::energy_error, "limit",
                                   "Give the largest relative error, like 1e-6.", 1}};

template <class Values>
Words names_of(const Values& values) {
  Words names;
  for (const auto value : values) names.push_back(to_string(value));
  return names;
}

std::vector<Reason> reasons_of_rules() {
  std::vector<Reason> reasons(forms.size());
  std::ranges::transform(forms, reasons.begin(), &Form::reason);
  return reasons;
}

Rule read_long_form(const Field& table, const Form& form) {
  table.allow(form.threshold.empty() ? Words{"action"} : Words{form.threshold, "action"});
  const std::optional<Field> threshold =
      form.advice.empty() ? table.find(form.threshold) : table.require(form.threshold, form.advice);
  const Words names = names_of(std::span(actions).first(form.actions));
  return {.threshold = threshold ? threshold->positive() : 0,
          .action = actions[table.get("action", std::string("stop")).choice(names)]};
}

std::optional<Rule> read_rule(const Field& field, const Form& form) {
  if (field.is_table()) return read_long_form(field, form);
  if (field.node().as<std::string>() != nullptr) {
    field.refuse(R"(is not a rule. Give a number, true, or a table like { action = "stop" }.)");
  }
  if (field.node().as<bool>() == nullptr && !form.threshold.empty()) {
    return Rule{.threshold = field.positive()};
  }
  if (!field.flag()) return std::nullopt;
  if (!form.advice.empty()) field.refuse(fmt::format("sets no threshold. {}", form.advice));
  return Rule{};
}

}  // namespace

Stops read_stops(const Field& table, Stops inherited) {
  table.allow(names_of(reasons_of_rules()));
  for (const Form& form : forms) {
    if (const auto field = table.find(to_string(form.reason))) {
      inherited.*form.rule = read_rule(*field, form);
    }
  }
  return inherited;
}

std::vector<Reason> read_reasons(const Field& field) {
  std::vector<Reason> all = reasons_of_rules();
  all.push_back(Reason::blow_up);
  if (field.node().as<bool>() != nullptr) return field.flag() ? all : std::vector<Reason>{};
  std::vector<Reason> reasons;
  for (const Field& item : field.is_list() ? field.items() : std::vector{field}) {
    reasons.push_back(all[item.choice(names_of(all))]);
  }
  return reasons;
}

Stops without(Stops stops, const std::vector<Reason>& reasons) {
  for (const Form& form : forms) {
    if (std::ranges::count(reasons, form.reason) > 0) (stops.*form.rule).reset();
  }
  return stops;
}

}  // namespace warpstep::run
