#include "run/md/repeats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "run/keys.hpp"

namespace warpstep::run {
namespace {

std::vector<double> read_values(const Field& field, std::int64_t times) {
  constexpr std::string_view advice =
      "Give a number for each repetition, like [1, 0.8, 0.6], or a series like { from = 1, to = "
      "0.6 }.";
  std::vector<double> values;
  if (field.is_list()) {
    for (const Field& item : field.items()) values.push_back(item.real());
    if (std::ssize(values) == times) return values;
    field.refuse(fmt::format("has {} values for {} repetitions. {}", values.size(), times, advice));
  }
  if (!field.is_table()) field.refuse(fmt::format("is one value. {}", advice));
  field.allow({"from", "to", "log"});
  const bool geometric = field.get("log", false).flag();
  const auto end = [&](std::string_view key) {
    return geometric ? field.require(key, advice).positive() : field.require(key, advice).real();
  };
  const double from = end("from"), to = end("to");
  const auto gaps = static_cast<double>(times - 1);
  for (double gap = 0; gap < gaps; ++gap) {
    values.push_back(geometric ? from * std::pow(to / from, gap / gaps)
                               : from + (to - from) * gap / gaps);
  }
  values.push_back(times > 1 ? to : from);
  return values;
}

/// Leaves in `common` what `other` has too, table by table.
void keep_common(Node& common, const Node& other) {
  common.as<Node::Table>()->remove_if([&](Node& entry) {
    const Node* same = other.find(entry.key);
    if (same == nullptr) return true;
    if (entry.as<Node::Table>() == nullptr) return to_inline_toml(entry) != to_inline_toml(*same);
    keep_common(entry, *same);
    return false;
  });
}

void add_missing(Node& table, const Node& source) {
  for (const Node& entry : *source.as<Node::Table>()) {
    if (Node* own = table.find(entry.key); own == nullptr) {
      table.set(entry.key, entry.value);
    } else if (own->as<Node::Table>() != nullptr) {
      add_missing(*own, entry);
    }
  }
}

}  // namespace

Repeat::Repeat(const Field& table, std::span<const std::string> labels) : table_(table) {
  table.allow({"stages", "times", "vars"});
  const Field stages = table.require("stages", R"(Name them, like stages = ["cool", "hold"].)");
  const std::vector<Field> items = stages.items();
  if (items.empty()) stages.refuse("is empty. Name the stages to repeat.");
  first_ = read_stage_number(items.front(), labels);
  last_ = first_ + items.size() - 1;
  for (std::size_t index = 1; index < items.size(); ++index) {
    if (read_stage_number(items[index], labels) == first_ + index) continue;
    stages.refuse(
        "are not stages that follow one another. List them in the run file's order, with none "
        "left out between.");
  }
  read_times();
  if (const std::optional<Field> variables = table.find("vars")) {
    for (const Field& field : variables->entries()) {
      variables_.push_back({field, read_values(field, times_)});
    }
  }
}

void Repeat::read_times() {
  const std::optional<Field> table = table_.find("vars");
  const std::vector<Field> variables = table ? table->entries() : std::vector<Field>{};
  const auto list = std::ranges::find_if(variables, &Field::is_list);
  const Field times = list != variables.end()
                          ? table_.get("times", std::ssize(list->items()))
                          : table_.require("times", "Say how often, like times = 100.");
  times_ = times.count(1);
  if (!variables.empty() && times_ > max_repetitions_with_variables) {
    times.refuse(fmt::format("is past the limit of {} for a repeat with vars. Use fewer.",
                             max_repetitions_with_variables));
  }
}

bool Repeat::substitute(const Field& field, std::int64_t repetition) {
  if (field.is_table() || field.is_list()) {
    bool found = false;
    for (const Field& part : field.is_table() ? field.entries() : field.items()) {
      if (part.node().key == "name" || part.node().key == "output") continue;
      found |= substitute(part, repetition);
    }
    return found;
  }
  const auto* text = field.node().as<std::string>();
  if (text == nullptr || !text->starts_with('$')) return false;
  const std::string name = text->substr(1);
  const auto variable = std::ranges::find_if(
      variables_, [&](const Variable& each) { return each.field.node().key == name; });
  if (variable == variables_.end()) {
    field.refuse(fmt::format(
        "is not a variable of the [[repeat]] at {}. Give its values there, like vars = {{ {} = [1, "
        "2] }}.",
        table_.node().origin.text(), name));
  }
  variable->used = true;
  field.node().value = variable->values[repetition];
  return true;
}

void Repeat::expand(const Field& stage, const std::function<void(const Field&)>& read) {
  std::optional<Node> common;
  for (std::int64_t repetition = 0; repetition < times_; ++repetition) {
    Node root{.value = Node::Table{stage.node()}};
    Node& copy = root.as<Node::Table>()->front();
    copy.key = "stage";
    const Field field = *Field(root).find("stage");
    if (!substitute(field, repetition)) return;
    read(field);
    keep_common(common ? *common : common.emplace(copy), copy);
  }
  add_missing(stage.node(), *common);
}

void Repeat::warn_of_unused(Observer& observer) const {
  for (const Variable& variable : variables_) {
    if (variable.used) continue;
    observer.warn(variable.field.message(fmt::format(
        R"(has no effect: no repeated stage has a value "${}".)", variable.field.node().key)));
  }
}

}  // namespace warpstep::run
