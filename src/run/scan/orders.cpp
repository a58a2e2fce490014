#include "run/scan/orders.hpp"

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace warpstep::run {
namespace {

/// `Node::Value`, with a count in place of the nodes in a table or a list.
struct TableOf {
  std::size_t nodes;
};
struct ListOf {
  std::size_t nodes;
};
using FlatValue = std::variant<TableOf, ListOf, bool, std::int64_t, double, std::string>;

void put_node(parallel::Message& message, const Node& node) {
  const auto& [key, value, origin, word] = node;
  message.put(key, word, origin.line, origin.source ? std::optional(*origin.source) : std::nullopt);
  std::visit(
      [&]<class Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, Node::Table> || std::is_same_v<Held, Node::List>) {
          message.put(std::is_same_v<Held, Node::Table> ? FlatValue(TableOf{held.size()})
                                                        : FlatValue(ListOf{held.size()}));
          for (const Node& part : held) put_node(message, part);
        } else {
          message.put(FlatValue(held));
        }
      },
      value);
}

Node take_node(parallel::Message& message) {
  Node node;
  std::optional<std::string> source;
  message.take(node.key, node.word, node.origin.line, source);
  if (source) node.origin.source = std::make_shared<const std::string>(std::move(*source));
  const auto take_parts = [&](auto parts) {
    for (Node& part : parts) part = take_node(message);
    return parts;
  };
  std::visit(
      [&]<class Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, TableOf>) {
          node.value = take_parts(Node::Table(held.nodes));
        } else if constexpr (std::is_same_v<Held, ListOf>) {
          node.value = take_parts(Node::List(held.nodes));
        } else {
          node.value = held;
        }
      },
      message.take<FlatValue>());
  return node;
}

}  // namespace

void put_settings(parallel::Message& message, const Settings& settings) {
  put_node(message, settings.tree);
  message.put(settings.file.string());
}

Settings take_settings(parallel::Message& message) {
  return {.tree = take_node(message), .file = message.take<std::string>()};
}

}  // namespace warpstep::run
