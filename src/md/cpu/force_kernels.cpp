// The loops that sum forces. Highway compiles this file once for each target.

#include "md/cpu/kernels/prelude.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/cpu/force_kernels.cpp"
#include <hwy/foreach_target.h>
// These must come after it.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpstep::md::cpu::HWY_NAMESPACE {

// Each file builds on those above it.
// clang-format off
#include "md/cpu/kernels/common.inc"
#include "md/cpu/kernels/squeeze.inc"
#include "md/cpu/kernels/row_forces.inc"
#include "md/cpu/kernels/forces.inc"
// clang-format on

template <class Real>
void choose_force_kernels(const PairTable& table, bool with_virial, Kernels<Real>& kernels) {
  using enum PairForm;
  const bool in_registers = table.types <= static_cast<int>(cluster_size<Real>);
  if (table.form == single) {
    kernels.sum_forces = sum_forces<Real, single, false>;
  } else if (table.form == mixture && in_registers) {
    kernels.sum_forces = sum_forces<Real, mixture, false>;
  } else if (table.form == lennard_jones && in_registers) {
    kernels.sum_forces = with_virial ? sum_forces<Real, lennard_jones, true>
                                     : sum_forces<Real, lennard_jones, false>;
  } else {
    kernels.sum_forces =
        with_virial ? sum_forces<Real, general, true> : sum_forces<Real, general, false>;
  }
  kernels.collect_forces = collect_forces<Real>;
}

template void choose_force_kernels(const PairTable&, bool, Kernels<float>&);
template void choose_force_kernels(const PairTable&, bool, Kernels<double>&);

}  // namespace warpstep::md::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
