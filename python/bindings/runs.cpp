#include <exception>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "bindings/manners.hpp"
#include "bindings/module.hpp"
#include "bindings/ranks.hpp"
#include "bindings/values.hpp"
#include "run/examples.hpp"
#include "run/field.hpp"
#include "run/kinds.hpp"
#include "run/ranks.hpp"

namespace warpstep::python {
namespace {

/// All but the device and the threads, which each rank may choose for itself.
std::string task_of(const RunSource& source, const run::Node& keywords) {
  std::error_code none;
  return std::filesystem::current_path(none).string() + '\0' + run::to_inline_toml(keywords) +
         '\0' + source.text();
}

nb::tuple run_whole(nb::handle source, nb::handle set, nb::handle device, nb::handle threads,
                    const nb::dict& keywords, Company* company) {
  RunOptions options;
  // These two may be wrong on one rank alone, which must still come to meet the others.
  std::exception_ptr refusal;
  try {
    options = to_options(device, threads);
  } catch (const std::exception&) {
    if (company == nullptr) throw;
    refusal = std::current_exception();
  }
  run::Node tree = to_node(keywords, "warpstep.run");
  const run::Field given(tree);
  options.resume = given.get("resume", false).flag();
  options.overwrite = given.get("overwrite", false).flag();
  if (const std::optional<run::Field> limit = given.find("max_seconds"))
    options.max_seconds = limit->positive();
  RunSource unread = to_source(source, set, "warpstep.run");
  const Summary summary = released([&](Observer& observer) {
    // Meeting and running are one call, so that no signal's handler can raise between them.
    if (company != nullptr) options.ranks = company->meet(task_of(unread, tree));
    run::refuse_together(options.ranks, refusal, "Another rank's device or threads is refused.");
    return run::together(options, observer, [&](Observer& hearing) {
      run::Settings settings = std::move(unread).read();
      return run::run_settings(settings, options, hearing);
    });
  });
  return nb::make_tuple(to_text(summary.folder.string()), to_python(summary));
}

nb::dict example_titles() {
  nb::dict titles;
  for (const run::Example& example : run::examples())
    titles[to_text(example.name)] = to_text(example.title());
  return titles;
}

nb::object example_tables(nb::handle name) {
  const run::Example& example = run::find_example(to_string(name, "name"));
  return to_python(run::parse_settings(example.text, example.name).tree);
}

}  // namespace

void bind_runs(nb::module_& module) {
  module.def("run", run_whole, nb::arg().none(), nb::arg().none(), nb::arg().none(),
             nb::arg().none(), nb::arg(), nb::arg().none());
  module.def("example_titles", example_titles);
  module.def("example", example_tables, nb::arg().none());
}

}  // namespace warpstep::python
