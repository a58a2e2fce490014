#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "run/node.hpp"

namespace warpstep::run {

using Words = std::vector<std::string_view>;

/// The word that takes the fewest edits to reach, whatever the case. `words` is not empty.
std::string_view nearest(std::string_view typed, const Words& words);

/// A place in the settings, read with its type and range checked. Every failure is an InputError
/// of the form "melt.toml:14: pair.cutoff = -1 is negative. Give ...".
///
/// A default is written into the tree when it is used, so that a validated tree holds every value.
class Field {
 public:
  explicit Field(Node& root) : root_(&root), node_(&root) {}

  [[nodiscard]] Node& node() const { return *node_; }
  [[nodiscard]] bool is_list() const { return node_->as<Node::List>() != nullptr; }
  [[nodiscard]] bool is_table() const { return node_->as<Node::Table>() != nullptr; }

  /// Where the value stands and what it is, followed by `remark`.
  [[nodiscard]] std::string message(std::string_view remark) const;
  [[noreturn]] void refuse(std::string_view complaint) const;
  /// For what the run-file format defines and this version cannot do.
  [[noreturn]] void refuse_as_unavailable(std::string_view advice) const;

  [[nodiscard]] bool flag() const;
  /// Finite; an integer will do.
  [[nodiscard]] double real() const;
  [[nodiscard]] double positive() const;
  [[nodiscard]] double non_negative() const;
  /// A whole real such as 1e6 will do.
  [[nodiscard]] std::int64_t count(std::int64_t least = 0) const;
  /// Text that is not empty; an integer stands for its digits, and a bare word for its spelling.
  [[nodiscard]] std::string name() const;
  /// The position of the value among `choices`.
  [[nodiscard]] std::size_t choice(const Words& choices, const Words& unavailable = {}) const;
  [[nodiscard]] std::vector<Field> items() const;

  // These are for tables.
  /// Refuses every other key. Call it first, so that a typo is not reported as a missing key.
  void allow(const Words& keys, const Words& unavailable = {}) const;
  [[nodiscard]] std::vector<Field> entries() const;
  [[nodiscard]] std::optional<Field> find(std::string_view key) const;
  /// `advice` says what to add if the key is missing.
  [[nodiscard]] Field require(std::string_view key, std::string_view advice) const;
  [[nodiscard]] Field get(std::string_view key, Node::Value fallback) const;
  /// Whichever of `keys` is there; none or two are refused.
  [[nodiscard]] Field one_of(const Words& keys, std::string_view advice) const;
  /// The tables written [[key]], or the one written [key].
  [[nodiscard]] std::vector<Field> tables(std::string_view key) const;

 private:
  Field(const Field& parent, Node& node, std::string path)
      : root_(parent.root_), node_(&node), path_(std::move(path)) {}
  [[nodiscard]] std::string path_of(std::string_view key) const;
  [[nodiscard]] Node::Table& table() const;

  const Node* root_;
  Node* node_;
  std::string path_;
};

}  // namespace warpstep::run
