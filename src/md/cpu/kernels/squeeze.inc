// Moving chosen lanes together, and apart again. Highway 1.0 offers only the first.

/// For each choice of lanes, the lane that each is taken from.
template <class Real, bool together>
alignas(64) constexpr auto lane_orders = [] {
  std::array<std::array<Fixed<Real>, lanes<Real>>, 1U << lanes<Real>> orders{};
  for (unsigned bits = 0; bits < orders.size(); ++bits) {
    int rank = 0;
    for (int lane = 0; lane < static_cast<int>(lanes<Real>); ++lane) {
      if ((bits >> lane & 1U) == 0) continue;
      orders[bits][together ? rank : lane] = together ? lane : rank;
      ++rank;
    }
  }
  return orders;
}();

/// Stores a vector that starts with the lanes whose bits are set.
template <class Real, class Vector>
WARPSTEP_INLINE void squeeze(Vector vector, unsigned bits, hn::TFromV<Vector>* to) {
  const auto values = hn::BitCast(real_tag<Real>, vector);
  auto together = values;
#if HWY_TARGET == HWY_AVX3
  if constexpr (std::is_same_v<Real, float>) {
    together.raw = _mm512_mask_compress_ps(values.raw, bits, values.raw);
  } else {
    together.raw = _mm512_mask_compress_pd(values.raw, bits, values.raw);
  }
#else
  together = pick(Pack<Real>(values), load(lane_orders<Real, true>[bits].data())).vector;
#endif
  hn::StoreU(hn::BitCast(hn::DFromV<Vector>(), together), hn::DFromV<Vector>(), to);
}

/// Deals successive values to the lanes whose bits are set, and zero to the others.
template <class Real>
WARPSTEP_INLINE Pack<Real> deal(const Real* from, unsigned bits) {
  Pack<Real> values(hn::LoadU(real_tag<Real>, from));
#if HWY_TARGET == HWY_AVX3
  if constexpr (std::is_same_v<Real, float>) {
    values.vector.raw = _mm512_maskz_expand_ps(bits, values.vector.raw);
  } else {
    values.vector.raw = _mm512_maskz_expand_pd(bits, values.vector.raw);
  }
  return values;
#else
  return masked(bits, pick(values, load(lane_orders<Real, false>[bits].data())));
#endif
}
