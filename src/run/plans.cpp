#include "run/plans.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace warpstep::run {
namespace {

Words names_of(const tune::Space& space) {
  Words names;
  for (const tune::Knob& knob : space.knobs()) names.emplace_back(knob.name);
  return names;
}

tune::Value read_value(const Field& field) {
  const Node& node = field.node();
  if (const auto* flag = node.as<bool>()) return *flag;
  if (const auto* integer = node.as<std::int64_t>()) return *integer;
  if (const auto* text = node.as<std::string>()) return *text;
  if (node.as<double>() == nullptr) field.refuse("is not one value. Give a knob a single value.");
  return field.real();
}

bool can_pin(tune::Proposal proposal, const std::string& knob, const tune::Value& value) {
  try {
    proposal.pin({{knob, value}});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Node::Value to_node(const tune::Value& value) {
  return std::visit([](const auto& held) { return Node::Value(held); }, value);
}

Node::Table to_node(const tune::Plan& plan) {
  Node::Table table;
  for (const auto& [knob, value] : plan) table.push_back({.key = knob, .value = to_node(value)});
  return table;
}

Pins::Pins(const Field& root, const tune::Space& own, const tune::Space& foreign,
           Observer& observer) {
  const std::optional<Field> table = root.find("plan");
  if (!table) return;
  const Words own_names = names_of(own);
  Words names = own_names;
  for (const std::string_view name : names_of(foreign)) {
    if (std::ranges::count(own_names, name) == 0) names.push_back(name);
  }
  table->allow(names);
  for (const Field& field : table->entries()) {
    if (std::ranges::count(own_names, field.node().key) > 0) {
      // Run files outlive the variants that they pin.
      if (field.node().key == "third_law" && read_value(field) != tune::Value(false)) {
        observer.warn(field.message("has no effect: a GPU computes each pair twice."));
      } else {
        fields_.push_back(field);
      }
    } else {
      observer.warn(field.message(
          "is ignored: it is a knob of the other kind of device, or of several ranks."));
    }
  }
}

tune::Proposal Pins::applied_to(tune::Proposal proposal) const {
  // One at a time, so that the refusal points at a line.
  for (const Field& field : fields_) {
    const tune::Value value = read_value(field);
    try {
      proposal.pin({{field.node().key, value}});
    } catch (const InputError& error) {
      field.refuse(fmt::format("cannot be pinned. {}", error.what()));
    }
  }
  return proposal;
}

Node report_plans(std::string device, std::int64_t particles, const tune::Proposal& proposal,
                  const tune::Plan& first) {
  Node plan;
  Node space;
  Node reasons;
  for (const tune::Knob& knob : proposal.space.knobs()) {
    Node::List values;
    for (const tune::Value& value : knob.values) {
      if (can_pin(proposal, knob.name, value)) values.push_back({.value = to_node(value)});
    }
    space.set(knob.name, values);
    plan.set(knob.name, to_node(first.at(knob.name)));
    const tune::Value& guess = proposal.guess.at(knob.name);
    const auto given = proposal.reasons.find(knob.name);
    const std::string reason = given == proposal.reasons.end() ? "" : given->second;
    reasons.set(knob.name,
                first.at(knob.name) == guess
                    ? reason
                    : fmt::format("An earlier run found it faster than the first guess, {}. {}",
                                  tune::to_string(guess), reason));
  }
  Node report;
  report.set("device", std::move(device));
  report.set("particles", particles);
  report.set("plan", plan.value);
  report.set("guess", to_node(proposal.guess));
  report.set("space", space.value);
  report.set("reasons", reasons.value);
  return report;
}

Node::List report_sweep(const std::vector<tune::Record>& records) {
  Node::List rows;
  for (const tune::Record& record : records) {
    Node& row = rows.emplace_back();
    row.set("plan", to_node(record.plan));
    if (record.verdict != tune::Verdict::failed) row.set("time_us", record.price * 1e6);
  }
  return rows;
}

}  // namespace warpstep::run
