#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "bindings/module.hpp"
#include "run/memory_log.hpp"
#include "run/node.hpp"
#include "run/settings.hpp"
#include "warpstep/run.hpp"

/// Plain values on their way between Python and the library. All of this needs the GIL.
namespace warpstep::python {

/// Mappings become tables, less their entries that are None; sequences and arrays become lists;
/// paths become text. `source` stands in messages where a run file's name would. Raises TypeError
/// or ValueError with the key's name for anything else, and for what is too deep or too large.
run::Node to_node(nb::handle value, std::string_view source);

/// A mapping of tables. Its paths are relative to the working folder.
run::Settings to_settings(nb::handle tables, std::string_view source);

/// A run as a script gives it. Its members need no GIL.
struct RunSource {
  std::variant<std::string, run::Settings> given;  ///< A file that is not read yet, or tables.
  std::vector<std::string> overrides;

  /// Equal for equal sources.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] run::Settings read() &&;
};

/// From a run file's path or a mapping of tables, with the changes in `set`, which is None or maps
/// keys like "system.cells" to values.
RunSource to_source(nb::handle source, nb::handle set, std::string_view caller);

/// The argument `name`, which is a str or a path.
std::string to_string(nb::handle text, std::string_view name);

/// Bytes that are not UTF-8, as a file's name may have, survive the way there and back.
nb::str to_text(std::string_view text);

nb::object to_python(const run::Node& node);
nb::dict to_python(std::span<const Quantity> quantities);
/// What summary.json would hold.
nb::dict to_python(const Summary& summary);
/// A read-only array for each column, with `stage` first.
nb::dict to_python(const run::MemoryLog& log);
run::MemoryLog to_log(const nb::dict& columns);

}  // namespace warpstep::python
