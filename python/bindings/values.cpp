#include "bindings/values.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "bindings/arrays.hpp"
#include "warpstep/error.hpp"

namespace warpstep::python {
namespace {

using run::Node;

std::string type_of(nb::handle value) { return nb::type_name(value.type()).c_str(); }

bool is_a(nb::handle value, const char* abstract_class) {
  return nb::isinstance(value, nb::module_::import_("collections.abc").attr(abstract_class));
}

/// Fills a tree, within about the room that a run file has.
class TreeBuilder {
 public:
  explicit TreeBuilder(std::string_view source)
      : origin_{.source = std::make_shared<const std::string>(source)} {}

  Node build(nb::handle value, const std::string& path, int depth) {
    if (depth > most_levels) {
      refuse(path, fmt::format("is nested more than {} deep. Does it hold itself?", most_levels));
    }
    spend(sizeof(Node), path);
    return {.value = convert(value, path, depth + 1), .origin = origin_};
  }

 private:
  static constexpr int most_levels = 16;
  static constexpr std::size_t most_values = std::size_t{1} << 22;

  Node::Value convert(nb::handle value, const std::string& path, int depth) {
    PyObject* const object = value.ptr();
    if (PyBool_Check(object)) return object == Py_True;
    if (PyLong_Check(object)) return integer(value, path);
    if (PyFloat_Check(object)) return PyFloat_AsDouble(object);
    if (PyDict_Check(object)) return table(value, path, depth);
    if (PyList_Check(object) || PyTuple_Check(object)) return list(value, path, depth);
    if (PyUnicode_Check(object) || nb::hasattr(value, "__fspath__")) return text(value, path);
    if (is_a(value, "Mapping")) return table(value, path, depth);

    // The arrays and scalars of NumPy, pandas, CuPy and PyTorch.
    if (nb::hasattr(value, "ndim") && nb::hasattr(value, "tolist") && !PyType_Check(object)) {
      if (!value.attr("ndim").equal(nb::int_(0))) return list(value, path, depth);
      const nb::object plain = value.attr("tolist")();
      if (!plain.type().is(value.type())) return build(plain, path, depth).value;
    }
    if (nb::isinstance(value, nb::module_::import_("numbers").attr("Real"))) {
      return static_cast<double>(nb::float_(value));
    }
    if (is_a(value, "Sequence") && !PyBytes_Check(object)) return list(value, path, depth);
    throw nb::type_error(
        message(path, fmt::format("is of type {}. Give a number, text, a list or a dict.",
                                  type_of(value)))
            .c_str());
  }

  std::int64_t integer(nb::handle value, const std::string& path) const {
    int overflow = 0;
    const std::int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (overflow != 0) refuse(path, "is too large. Give a number below 2^63, or a float.");
    return number;
  }

  std::string text(nb::handle value, const std::string& path) {
    std::string letters = to_string(value, message(path, ""));
    spend(letters.size(), path);
    return letters;
  }

  Node::List list(nb::handle values, const std::string& path, int depth) {
    const Py_ssize_t size = PyObject_Length(values.ptr());
    if (size < 0) PyErr_Clear();  // It has more items than a length can count.
    if (size < 0 || std::cmp_greater(size, room_ / sizeof(Node))) refuse_size(path);
    Node::List items;
    for (const nb::handle item : values) items.push_back(build(item, path, depth));
    return items;
  }

  Node::Table table(nb::handle mapping, const std::string& path, int depth) {
    Node::Table entries;
    // Not the dict's own iterator, which may not outlive a change that a value's methods make.
    for (const nb::handle item : mapping.attr("items")()) {
      const nb::object key = item[0], value = item[1];
      if (!PyUnicode_Check(key.ptr())) {
        const std::string complaint = "has a key of type " + type_of(key) + ". Keys are text.";
        throw nb::type_error(message(path, complaint).c_str());
      }
      std::string name = text(key, path);
      if (value.is_none()) continue;
      entries.push_back(build(value, path.empty() ? name : path + '.' + name, depth));
      entries.back().key = std::move(name);
    }
    return entries;
  }

  void spend(std::size_t bytes, const std::string& path) {
    if (bytes > room_) refuse_size(path);
    room_ -= bytes;
  }

  [[nodiscard]] std::string message(const std::string& path, std::string_view remark) const {
    return fmt::format("{}: {}{}{}", *origin_.source, path.empty() ? "the argument" : path,
                       remark.empty() ? "" : " ", remark);
  }
  [[noreturn]] void refuse(const std::string& path, std::string_view complaint) const {
    throw InputError(message(path, complaint));
  }
  [[noreturn]] void refuse_size(const std::string& path) const {
    refuse(path, fmt::format("is too large. Settings hold at most {} values.", most_values));
  }

  run::Origin origin_;
  std::size_t room_ = most_values * sizeof(Node);
};

struct NodeToPython {
  nb::object operator()(const Node::Table& table) const {
    nb::dict entries;
    for (const Node& entry : table) entries[to_text(entry.key)] = to_python(entry);
    return entries;
  }
  nb::object operator()(const Node::List& list) const {
    nb::list items;
    for (const Node& item : list) items.append(to_python(item));
    return items;
  }
  nb::object operator()(const std::string& text) const { return to_text(text); }
  nb::object operator()(const auto& scalar) const { return nb::cast(scalar); }
};

}  // namespace

Node to_node(nb::handle value, std::string_view source) {
  return TreeBuilder(source).build(value, "", 0);
}

run::Settings to_settings(nb::handle tables, std::string_view source) {
  run::Settings settings{.tree = to_node(tables, source), .file = "warpstep.toml"};
  if (settings.tree.as<Node::Table>() == nullptr) {
    throw nb::type_error(fmt::format("{}: the settings are not a dict of tables.", source).c_str());
  }
  return settings;
}

std::string RunSource::text() const {
  const auto* tables = std::get_if<run::Settings>(&given);
  std::string all = tables != nullptr ? to_inline_toml(tables->tree) : std::get<std::string>(given);
  for (const std::string& change : overrides) all += '\0' + change;
  return all;
}

run::Settings RunSource::read() && {
  auto* tables = std::get_if<run::Settings>(&given);
  if (tables == nullptr) return run::read_settings(std::get<std::string>(given), overrides);
  run::apply_overrides(*tables, overrides);
  return std::move(*tables);
}

RunSource to_source(nb::handle source, nb::handle set, std::string_view caller) {
  std::vector<std::string> overrides;
  const Node changes = set.is_none() ? Node{} : to_node(set, fmt::format("{} (set)", caller));
  const auto* entries = changes.as<Node::Table>();
  if (entries == nullptr) throw nb::type_error("set is not a dict of keys and their values.");
  for (const Node& entry : *entries) overrides.push_back(entry.key + '=' + to_inline_toml(entry));
  if (is_a(source, "Mapping")) return {to_settings(source, caller), std::move(overrides)};
  return {to_string(source, "source"), std::move(overrides)};
}

std::string to_string(nb::handle text, std::string_view name) {
  if (!PyUnicode_Check(text.ptr()) && !nb::hasattr(text.type(), "__fspath__")) {
    throw nb::type_error(fmt::format("{} is of type {}. Give text.", name, type_of(text)).c_str());
  }
  const nb::object letters = PyUnicode_Check(text.ptr())
                                 ? nb::borrow(text)
                                 : nb::module_::import_("os").attr("fsdecode")(text);
  const auto bytes =
      nb::steal<nb::bytes>(PyUnicode_AsEncodedString(letters.ptr(), "utf-8", "surrogateescape"));
  if (!bytes.is_valid()) {
    PyErr_Clear();
    throw InputError(fmt::format("{} holds half of a surrogate pair. Give valid text.", name));
  }
  std::string result(bytes.c_str(), bytes.size());
  if (result.find('\0') != std::string::npos) {
    throw InputError(fmt::format("{} holds a null character. Remove it.", name));
  }
  return result;
}

nb::str to_text(std::string_view text) {
  PyObject* const decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

nb::object to_python(const Node& node) { return std::visit(NodeToPython{}, node.value); }

nb::dict to_python(std::span<const Quantity> quantities) {
  nb::dict values;
  for (const Quantity& each : quantities) {
    values[to_text(each.name)] = std::visit(NodeToPython{}, each.value);
  }
  return values;
}

nb::dict to_python(const Summary& summary) {
  return nb::cast<nb::dict>(nb::module_::import_("json").attr("loads")(to_text(summary.json())));
}

nb::dict to_python(const run::MemoryLog& log) {
  nb::list stages;
  for (const std::string& stage : log.stages) stages.append(to_text(stage));
  nb::dict columns;
  columns["stage"] = nb::module_::import_("warpstep._arrays").attr("text_column")(stages);
  for (const auto& [name, values, whole] : log.columns) {
    columns[to_text(name)] = whole
                                 ? to_array(std::vector<std::int64_t>(values.begin(), values.end()))
                                 : to_array(values);
  }
  return columns;
}

run::MemoryLog to_log(const nb::dict& columns) {
  run::MemoryLog log;
  for (const nb::handle stage : columns.get("stage", nb::list())) {
    log.stages.push_back(to_string(stage, "log.stage"));
  }
  for (const nb::handle item : columns.items()) {
    std::string name = to_string(item[0], "A column's name");
    if (name == "stage") continue;
    const bool whole = item[1].attr("dtype").attr("kind").equal(nb::str("i"));
    Array<double> column = read_reals(item[1], name, {log.stages.size()}, NotFinite::allowed);
    log.columns.push_back({std::move(name), std::move(column.values), whole});
  }
  return log;
}

}  // namespace warpstep::python
