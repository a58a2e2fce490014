// Highway compiles this file once for each target, and with it all the physics.

#include "ensemble/cpu/kernels.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "cpu/highway.hpp"
#include "ensemble/settle.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ensemble/cpu/kernels.cpp"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace warpstep::ensemble::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// clang-format off
#include "cpu/pack.inc"
#include "ensemble/cpu/lanes.inc"
#include "ensemble/physics/formulas.inc"
#include "ensemble/physics/integrators.inc"
// clang-format on

template <class Integrator>
HWY_FLATTEN void visit_systems(const Store& store, const Job& job, const Errand& errand,
                               std::span<const std::uint32_t> systems, int bodies,
                               void* workspace) {
  auto* rows = static_cast<typename Integrator::Row*>(workspace);
  const System<Integrator, Core> system{{{bodies}, reinterpret_cast<Watched*>(rows + bodies)},
                                        rows};
  const LanePort port(store, job, systems);
  visit(system, port, job, errand);
}

void choose(Method method, bool megno, Kernel& kernel) {
  kernel = with_integrator(method, megno, []<class Integrator>(std::type_identity<Integrator>) {
    return Kernel{lane_count, sizeof(typename Integrator::Row) + sizeof(Watched),
                  visit_systems<Integrator>};
  });
}

}  // namespace warpstep::ensemble::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpstep::ensemble::cpu {

HWY_EXPORT(choose);

Kernel kernel_for(const std::string& target, Method method, bool megno) {
  Kernel kernel{};
  WARPSTEP_DISPATCH(choose, target)(method, megno, kernel);
  return kernel;
}

}  // namespace warpstep::ensemble::cpu
#endif
