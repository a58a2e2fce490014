#include "run/node.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace warpstep::run {
namespace {

std::string toml_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    const auto code = static_cast<unsigned char>(letter);
    result += code < 0x20 || code == 0x7F ? fmt::format("\\u{:04X}", code) : std::string{letter};
  }
  return result + '"';
}

std::string toml_key(const std::string& key) {
  constexpr std::string_view bare =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  return !key.empty() && key.find_first_not_of(bare) == std::string::npos ? key : toml_string(key);
}

std::string toml_real(double number) {
  const std::string text = fmt::format("{}", number);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string assignment(const Node& entry) {
  return toml_key(entry.key) + " = " + to_inline_toml(entry);
}

bool is_list_of_tables(const Node& node) {
  const auto* list = node.as<Node::List>();
  return list != nullptr && !list->empty() &&
         std::ranges::all_of(*list, [](const Node& item) { return item.as<Node::Table>(); });
}

std::string section(const std::string& header, const Node& table) {
  std::string text = '\n' + header + '\n';
  for (const Node& entry : std::get<Node::Table>(table.value)) text += assignment(entry) + '\n';
  return text;
}

}  // namespace

std::string Origin::text() const {
  if (!source) return "settings";
  return line == 0 ? *source : fmt::format("{}:{}", *source, line);
}

Node* Node::find(std::string_view name) {
  return const_cast<Node*>(std::as_const(*this).find(name));
}

const Node* Node::find(std::string_view name) const {
  const auto& table = std::get<Table>(value);
  const auto entry = std::ranges::find(table, name, &Node::key);
  return entry == table.end() ? nullptr : &*entry;
}

Node& Node::set(std::string_view name, Value entry) {
  Node* node = find(name);
  if (node == nullptr) {
    node = &std::get<Table>(value).emplace_back(Node{.key = std::string(name), .origin = origin});
  }
  node->value = std::move(entry);
  return *node;
}

std::string to_inline_toml(const Node& node) {
  if (const auto* flag = node.as<bool>()) return fmt::to_string(*flag);
  if (const auto* integer = node.as<std::int64_t>()) return fmt::to_string(*integer);
  if (const auto* real = node.as<double>()) return toml_real(*real);
  if (const auto* text = node.as<std::string>()) return toml_string(*text);
  std::vector<std::string> parts;
  if (const auto* list = node.as<Node::List>()) {
    for (const Node& item : *list) parts.push_back(to_inline_toml(item));
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  for (const Node& entry : std::get<Node::Table>(node.value)) parts.push_back(assignment(entry));
  return parts.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(parts, ", "));
}

std::string to_toml(const Node& table) {
  // Plain keys come first: after a header they would belong to its table.
  std::string keys;
  std::string sections;
  for (const Node& entry : std::get<Node::Table>(table.value)) {
    if (entry.as<Node::Table>() != nullptr) {
      sections += section('[' + toml_key(entry.key) + ']', entry);
    } else if (is_list_of_tables(entry)) {
      for (const Node& item : std::get<Node::List>(entry.value)) {
        sections += section("[[" + toml_key(entry.key) + "]]", item);
      }
    } else {
      keys += assignment(entry) + '\n';
    }
  }
  return keys + sections;
}

}  // namespace warpstep::run
