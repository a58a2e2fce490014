#include <cstdint>
#include <string>
#include <vector>

#include "bindings/manners.hpp"
#include "bindings/values.hpp"
#include "cli/commands.hpp"
#include "run/field.hpp"

namespace warpstep::python {
namespace {

using run::Field;

std::string card_name(const Field& given) {
  const auto gpu = given.find("gpu");
  return gpu ? gpu->name() : "";
}

/// `source` is the path of a run file, or its tables.
nb::object plan_run(nb::handle source, const nb::dict& keywords, nb::handle device,
                    nb::handle threads) {
  run::Node tree = to_node(keywords, "plan");
  const Field given(tree);
  cli::PlanArguments arguments;
  arguments.gpu = card_name(given);
  arguments.options = to_options(arguments.gpu.empty() ? device : nb::str("cpu"), threads);
  if (const auto sweep = given.find("sweep")) {
    arguments.sweep_seconds = sweep->positive();
    if (!arguments.gpu.empty()) sweep->refuse("needs the device itself. Leave out gpu.");
  }
  RunSource unread = to_source(source, keywords.get("set", nb::none()), "plan");
  run::Settings settings = released([&](Observer&) { return std::move(unread).read(); });
  return to_python(released(
      [&](Observer& observer) { return cli::report_plan(settings, arguments, observer); }));
}

nb::object plan_cover(const nb::dict& keywords) {
  run::Node tree = to_node(keywords, "plan_grid");
  const Field given(tree);
  const Field list = given.require("extents", "Give the length of each axis.");
  std::vector<std::int64_t> extents;
  for (const Field& extent : list.is_list() ? list.items() : std::vector{list}) {
    extents.push_back(extent.count());
  }
  tune::CoverOptions options;
  const auto read = [&]<class Whole>(std::string_view key, Whole& value) {
    const Field field = given.get(key, static_cast<std::int64_t>(value));
    if (field.count() > INT32_MAX) field.refuse("is too large for any card.");
    value = static_cast<Whole>(field.count());
  };
  read("min_block", options.min_block);
  read("max_block", options.max_block);
  read("registers", options.kernel.registers);
  read("shared", options.kernel.shared);
  read("shared_per_thread", options.kernel.shared_per_thread);
  options.prefer_exact = given.get("exact", false).flag();
  const std::string gpu = card_name(given);
  if (gpu.empty()) to_options(nb::str("auto"), nb::none());  // A later fork must know of the GPU.
  return to_python(released(
      [&](Observer& observer) { return cli::report_cover(extents, gpu, options, observer); }));
}

}  // namespace

void bind_planner(nb::module_& module) {
  module.def("plan", plan_run, nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("plan_grid", plan_cover);
  module.def("devices", [] {
    to_options(nb::str("auto"), nb::none());  // A later fork must know of the GPU.
    return to_python(released([](Observer&) { return cli::report_devices(); }));
  });
}

}  // namespace warpstep::python
