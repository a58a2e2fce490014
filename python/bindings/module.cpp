#include "bindings/module.hpp"

#include "bindings/manners.hpp"
#include "bindings/values.hpp"
#include "warpstep/version.hpp"

NB_MODULE(_core, module) {
  namespace python = warpstep::python;
  // Objects that a notebook or a traceback still holds at exit are no leak worth a report.
  nanobind::set_leak_warnings(false);
  module.attr("version") = python::to_text(warpstep::version());
  python::mind_manners();
  python::bind_ranks(module);
  python::bind_runs(module);
  python::bind_md(module);
  python::bind_cluster(module);
  python::bind_ensemble(module);
  python::bind_analysis(module);
  python::bind_command(module);
  python::bind_files(module);
  python::bind_planner(module);
  python::bind_tuner(module);
}
