#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace warpstep::run {

/// Where a value was typed.
struct Origin {
  std::shared_ptr<const std::string> source;
  std::uint32_t line = 0;  ///< Zero if the source has no lines.

  /// "melt.toml:14".
  [[nodiscard]] std::string text() const;
};

/// A tree of plain values that keeps its order: the settings of a run, or a report. It belongs to
/// no file format, so any front end can fill it.
struct Node {
  using List = std::vector<Node>;
  /// Linked, so that an entry stays where it is while others are added.
  using Table = std::list<Node>;
  using Value = std::variant<Table, List, bool, std::int64_t, double, std::string>;

  std::string key{};  ///< Its name in the table that holds it.
  Value value{};
  Origin origin{};
  /// The spelling of a number or flag that was typed as a bare word, for a key that takes text.
  std::string word{};

  template <class T>
  [[nodiscard]] T* as() {
    return std::get_if<T>(&value);
  }
  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&value);
  }

  // These are for tables.
  [[nodiscard]] Node* find(std::string_view name);
  [[nodiscard]] const Node* find(std::string_view name) const;
  /// An entry that is known to be there, and to hold a `T`.
  template <class T>
  [[nodiscard]] const T& at(std::string_view name) const {
    return std::get<T>(find(name)->value);
  }
  /// Replaces the entry's value, or adds the entry at the end with the table's origin.
  Node& set(std::string_view name, Value entry);
};

template <class Range>
Node::List list_of(const Range& values) {
  Node::List list;
  for (const auto& value : values) list.push_back({.value = value});
  return list;
}

/// A value as it is typed in TOML, on one line. Numbers read back exactly.
std::string to_inline_toml(const Node& node);
/// A table as a TOML document.
std::string to_toml(const Node& table);
/// A number that is not finite becomes null.
std::string to_json(const Node& node);

}  // namespace warpstep::run
