#include "bindings/ranks.hpp"

#include <nanobind/stl/optional.h>

#include "bindings/module.hpp"
#include "parallel/launch.hpp"
#include "parallel/mpi.hpp"
#include "run/ranks.hpp"

namespace warpstep::python {
namespace {

parallel::Communicator& several_ranks() {
  parallel::Communicator* ranks = parallel::world();
  if (ranks == nullptr) throw InputError("This process is not one of several ranks.");
  return *ranks;
}

}  // namespace

Company::Company(bool insists) : ranks_(several_ranks()), insists_(insists) {}

parallel::Communicator* Company::meet(std::string_view task) {
  const bool same = run::same_everywhere(ranks_, task);
  agreed_ = same;
  if (same) return &ranks_;
  if (!insists_) return nullptr;
  throw InputError(
      "share is True, but another rank has ended, or has other arguments or another working "
      "folder. Make the same call on every rank: only device and threads may differ.");
}

std::string Company::first_given(const std::string& own) {
  parallel::Message first = parallel::Message::of(std::string());
  for (parallel::Message& each : ranks_.gather(parallel::Message::of(own))) {
    if (const auto given = each.take<std::string>(); !given.empty()) {
      first = parallel::Message::of(given);
      break;
    }
  }
  ranks_.broadcast(first);
  return first.take<std::string>();
}

void Company::await_the_others() {
  while (!run::same_everywhere(ranks_, "")) {
  }
}

void bind_ranks(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Company>(module, "Company")
      .def(nb::init<bool>())
      .def_prop_ro("agreed", &Company::agreed)
      .def_prop_ro("broken", &Company::broken)
      .def("first_given",
           [](Company& company, const nb::bytes& own) {
             std::string bytes(own.c_str(), own.size());
             {
               const nb::gil_scoped_release release;
               bytes = company.first_given(bytes);
             }
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("await_the_others", &Company::await_the_others, Released());
  module.def("launched_as", [] {
    const auto [rank, count] = parallel::launched_as();
    return nb::make_tuple(rank, count);
  });
  module.def("end_all_ranks", parallel::mpi::abort);
}

}  // namespace warpstep::python
