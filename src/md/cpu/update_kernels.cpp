// The loops that move particles. Highway compiles this file once for each target.

#include "md/cpu/kernels/prelude.hpp"
#include "md/cpu/subjects.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/cpu/update_kernels.cpp"
#include <hwy/foreach_target.h>
// These must come after it.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpstep::md::cpu::HWY_NAMESPACE {

// Each file builds on those above it.
// clang-format off
#include "md/cpu/kernels/common.inc"
#include "md/vectors.inc"
#include "md/methods/motion.inc"
#include "md/cpu/kernels/random.inc"
#include "md/cpu/kernels/loads.inc"
#include "md/cpu/kernels/update.inc"
// clang-format on

template <class Real>
void choose_update_kernels(Kernels<Real>& kernels) {
  kernels.kick_and_drift = kick_and_drift<Real>;
  kernels.move_particles = move_particles<Real>;
}

template void choose_update_kernels(Kernels<float>&);
template void choose_update_kernels(Kernels<double>&);

}  // namespace warpstep::md::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
