// Highway compiles this file once for each target, and with it everything in kernels/.

#include "md/cpu/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "md/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpstep::md::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Each file builds on those above it.
// clang-format off
#include "cpu/pack.inc"
#include "md/cpu/kernels/pack.inc"
#include "md/physics/formulas.inc"
#include "md/cpu/kernels/tile.inc"
#include "md/cpu/kernels/interaction.inc"
#include "md/cpu/kernels/lane_total.inc"
#include "md/cpu/kernels/search.inc"
#include "md/cpu/kernels/forces.inc"
#include "md/cpu/kernels/update.inc"
#include "md/cpu/kernels/measure.inc"
// clang-format on

template <class Real, PairForm form>
constexpr Kernels<Real> kernels_of_form = {
    .row_size = row_size<Real>,
    .cluster_size = cluster_size<Real>,
    .list_pairs = list_pairs<Real, form>,
    .sum_forces = sum_forces<Real, form>,
    .collect_forces = collect_forces<Real>,
    .update = update<Real>,
    .kick_only = kick_only<Real>,
    .measure_pairs = measure_pairs<Real, form>,
    .measure_motion = measure_motion<Real>,
};

template <class Real>
Kernels<Real> kernels(PairForm form) {
  if (form == PairForm::single) return kernels_of_form<Real, PairForm::single>;
  if (form == PairForm::mixture) return kernels_of_form<Real, PairForm::mixture>;
  return kernels_of_form<Real, PairForm::general>;
}

void choose(PairForm form, Kernels<float>& mixed, Kernels<double>& full) {
  mixed = kernels<float>(form);
  full = kernels<double>(form);
}

}  // namespace warpstep::md::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpstep::md::cpu {

HWY_EXPORT(choose);

template <class Real>
Kernels<Real> kernels_for(const std::string& target, PairForm form) {
  std::pair<Kernels<float>, Kernels<double>> both{};
  WARPSTEP_DISPATCH(choose, target)(form, both.first, both.second);
  return std::get<Kernels<Real>>(both);
}

template Kernels<float> kernels_for(const std::string&, PairForm);
template Kernels<double> kernels_for(const std::string&, PairForm);

}  // namespace warpstep::md::cpu
#endif
