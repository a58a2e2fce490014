// What the formulas in md/physics and the loops need beyond cpu/pack.inc.

/// The divider works beside the multipliers, which an estimate and its refinement would occupy.
template <class Real>
WARPSTEP_INLINE Pack<Real> reciprocal(Pack<Real> a) {
  return Pack<Real>(1) / a;
}
/// In this order it shares the potential's division.
template <class Real>
WARPSTEP_INLINE Pack<Real> reciprocal_sqrt(Pack<Real> a) {
  return Pack<Real>(hn::Sqrt(reciprocal(a).vector));
}

/// Too large a power gives infinity, and one near the subnormal numbers, which are slow, gives
/// zero.
template <class Real>
WARPSTEP_INLINE Pack<Real> exp(Pack<Real> a) {
  constexpr int limit = std::is_same_v<Real, float> ? 80 : 700;
  const Pack<Real> power(
      hn::Exp(real_tag<Real>, max(min(a, Pack<Real>(1.25 * limit)), Pack<Real>(-limit)).vector));
  return select(a < Pack<Real>(-limit), Pack<Real>(0), power);
}
template <class Real>
WARPSTEP_INLINE Pack<Real> log(Pack<Real> a) {
  return Pack<Real>(hn::Log(real_tag<Real>, a.vector));
}
template <class Real>
WARPSTEP_INLINE Pack<Real> sin(Pack<Real> a) {
  return Pack<Real>(hn::Sin(real_tag<Real>, a.vector));
}
template <class Real>
WARPSTEP_INLINE Pack<Real> cos(Pack<Real> a) {
  return Pack<Real>(hn::Cos(real_tag<Real>, a.vector));
}

// As those of md/physics.hpp.
template <class Real>
WARPSTEP_INLINE Integers<Real> knot_index(Pack<Real> x, Pack<Real> origin, int knot_bits) {
  constexpr hn::ScalableTag<hwy::MakeUnsigned<Real>> bits;
  const auto knot =
      hn::ShiftRightSame(hn::BitCast(bits, x.vector), physics::bits_below_knots<Real>(knot_bits));
  return hn::BitCast(fixed_tag<Real>, knot + hn::BitCast(bits, origin.vector));
}
template <class Real>
WARPSTEP_INLINE Pack<Real> past_knot(Pack<Real> x, int knot_bits) {
  const Fixed<Real> rest = (Fixed<Real>{1} << physics::bits_below_knots<Real>(knot_bits)) - 1;
  const auto kept = hn::And(x.vector, hn::BitCast(real_tag<Real>, hn::Set(fixed_tag<Real>, rest)));
  return Pack<Real>(hn::Or(kept, Pack<Real>(1).vector)) - Pack<Real>(1);
}

/// Lane k is bit k.
template <class Real>
WARPSTEP_INLINE Mask<Real> from_bits(unsigned bits) {
#if HWY_TARGET == HWY_AVX3
  return {static_cast<decltype(Mask<Real>::raw)>(bits)};
#else
  const std::array<std::uint8_t, 8> bytes = {static_cast<std::uint8_t>(bits)};
  return hn::LoadMaskBits(real_tag<Real>, bytes.data());
#endif
}

/// Zero in the lanes whose bits are not set.
template <class Real>
WARPSTEP_INLINE Pack<Real> masked(unsigned bits, Pack<Real> value) {
  return select(from_bits<Real>(bits), value, Pack<Real>(0));
}

template <class Real>
WARPSTEP_INLINE Pack<Real> to_real(Integers<Real> integers) {
  return Pack<Real>(hn::ConvertTo(real_tag<Real>, integers));
}
template <class Real>
WARPSTEP_INLINE Vec3<Pack<Real>> to_real(const Vec3<Integers<Real>>& v) {
  return {to_real<Real>(v.x), to_real<Real>(v.y), to_real<Real>(v.z)};
}

/// Rounds to the nearest integer, ties to even. A float of 2^30 or more, a double of 2^51 or more,
/// and NaN give some integer at least that large.
WARPSTEP_INLINE Integers<double> to_quanta(Pack<double> term) {
  const Pack<double> shift(0x1.8p52);
  return hn::BitCast(fixed_tag<double>, (term + shift).vector) -
         hn::BitCast(fixed_tag<double>, shift.vector);
}
WARPSTEP_INLINE Integers<float> to_quanta(Pack<float> term) {
  // x86 does it in one instruction, to which NearestInt adds three or four in order to saturate.
#if HWY_TARGET == HWY_AVX3
  return {_mm512_cvtps_epi32(term.vector.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_cvtps_epi32(term.vector.raw)};
#else
  const Pack<float> limit(0x1p30);
  return hn::NearestInt(select(abs(term) < limit, term, limit).vector);
#endif
}

template <class T>
WARPSTEP_INLINE auto load(const Columns<T>& columns, std::size_t index) {
  using Loaded = decltype(load(columns.x.data()));
  return Vec3<Loaded>{load(&columns.x[index]), load(&columns.y[index]), load(&columns.z[index])};
}

template <class Real>
WARPSTEP_INLINE void store(Pack<Real> pack, Real* to) {
  hn::Store(pack.vector, real_tag<Real>, to);
}

template <class Real>
WARPSTEP_INLINE void store(const Vec3<Pack<Real>>& v, Columns<Real>& columns, std::size_t index) {
  for (int axis = 0; axis < 3; ++axis) store(v[axis], &columns[axis][index]);
}

template <class Real>
WARPSTEP_INLINE Triangular<Pack<Real>> broadcast(const Triangular<Real>& m) {
  using P = Pack<Real>;
  return {P(m.xx), P(m.yy), P(m.zz), P(m.xy), P(m.xz), P(m.yz)};
}
