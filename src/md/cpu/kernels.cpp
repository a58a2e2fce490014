// The search, the measurements and the choice of loops. Highway compiles this file once for each
// target.

#include "md/cpu/kernels/prelude.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
// These must come after it.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpstep::md::cpu::HWY_NAMESPACE {

// Each file builds on those above it.
// clang-format off
#include "md/cpu/kernels/common.inc"
#include "md/cpu/kernels/search.inc"
#include "md/cpu/kernels/measure.inc"
// clang-format on

template <class Real>
void choose_kernels(const PairTable& table, bool with_virial, Kernels<Real>& kernels) {
  const bool upright = table.form == PairForm::single || table.form == PairForm::mixture;
  kernels.row_size = row_size<Real>;
  kernels.cluster_size = cluster_size<Real>;
  kernels.list_pairs = upright ? list_pairs<Real, false> : list_pairs<Real, true>;
  kernels.measure_pairs = measure_pairs<Real>;
  kernels.measure_motion = measure_motion<Real>;
  choose_force_kernels(table, with_virial, kernels);
  choose_update_kernels(kernels);
}

void choose(const PairTable& table, bool with_virial, Kernels<float>& mixed,
            Kernels<double>& full) {
  choose_kernels(table, with_virial, mixed);
  choose_kernels(table, with_virial, full);
}

}  // namespace warpstep::md::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpstep::md::cpu {

HWY_EXPORT(choose);

template <class Real>
Kernels<Real> kernels_for(const std::string& target, const PairTable& table, bool with_virial) {
  std::pair<Kernels<float>, Kernels<double>> both{};
  WARPSTEP_DISPATCH(choose, target)(table, with_virial, both.first, both.second);
  return std::get<Kernels<Real>>(both);
}

template Kernels<float> kernels_for(const std::string&, const PairTable&, bool);
template Kernels<double> kernels_for(const std::string&, const PairTable&, bool);

}  // namespace warpstep::md::cpu
#endif
