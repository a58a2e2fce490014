#pragma once

#include <nanobind/nanobind.h>

/// The extension module warpstep._core. Its types are written out in warpstep/_core.pyi.
namespace warpstep::python {

namespace nb = nanobind;

void bind_ranks(nb::module_& module);
void bind_runs(nb::module_& module);
void bind_md(nb::module_& module);
void bind_cluster(nb::module_& module);
void bind_ensemble(nb::module_& module);

void bind_analysis(nb::module_& module);
void bind_command(nb::module_& module);
void bind_files(nb::module_& module);
void bind_planner(nb::module_& module);
void bind_tuner(nb::module_& module);

}  // namespace warpstep::python
