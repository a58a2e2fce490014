// The loops over `NearPairs`. Highway compiles this file once for each target.

#include "md/cpu/kernels/prelude.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/cpu/layer_kernels.cpp"
#include <hwy/foreach_target.h>
// These must come after it.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpstep::md::cpu::HWY_NAMESPACE {

// Each file builds on those above it.
// clang-format off
#include "md/cpu/kernels/common.inc"
#include "md/methods/pair_friction.inc"
#include "md/cpu/kernels/squeeze.inc"
#include "md/cpu/kernels/random.inc"
#include "md/cpu/kernels/layers.inc"
#include "md/cpu/kernels/near.inc"
// clang-format on

template void find_near_pairs<float, true>(const System<float>&, const Instant<float>&, std::size_t,
                                           Domain<float>&);
template void find_near_pairs<double, true>(const System<double>&, const Instant<double>&,
                                            std::size_t, Domain<double>&);
template void find_near_forces(const System<float>&, const Instant<float>&, std::size_t,
                               Domain<float>&);
template void find_near_forces(const System<double>&, const Instant<double>&, std::size_t,
                               Domain<double>&);
template void sum_layers<double, true>(const PairView<double>&, bool, const PairArrays<double>&);

}  // namespace warpstep::md::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
