// Vectors with the vocabulary that the formulas in md/physics expect.
//
// In inner loops, a local that holds several vectors is not const: GCC would keep it in memory.
// Nor is one left to a default constructor, which on Arm would be compiled for the wrong target.

template <class Real>
constexpr hn::ScalableTag<Real> real_tag;
template <class Real>
constexpr hn::ScalableTag<Fixed<Real>> fixed_tag;
template <class Real>
constexpr std::size_t lanes = hn::MaxLanes(real_tag<Real>);

/// Coordinates or narrow sums, one for each lane of a `Pack<Real>`. Their arithmetic wraps.
template <class Real>
using Integers = hn::Vec<hn::ScalableTag<Fixed<Real>>>;
template <class Real>
using Mask = hn::Mask<hn::ScalableTag<Real>>;

template <class Real>
struct Pack {
  using Vector = hn::Vec<hn::ScalableTag<Real>>;

  WARPSTEP_INLINE explicit Pack(Vector value) : vector(value) {}
  WARPSTEP_INLINE explicit Pack(double value)
      : vector(hn::Set(real_tag<Real>, static_cast<Real>(value))) {}

  Vector vector;
};

template <class Real>
WARPSTEP_INLINE Pack<Real> operator+(Pack<Real> a, Pack<Real> b) {
  return Pack<Real>(a.vector + b.vector);
}
template <class Real>
WARPSTEP_INLINE Pack<Real> operator-(Pack<Real> a, Pack<Real> b) {
  return Pack<Real>(a.vector - b.vector);
}
template <class Real>
WARPSTEP_INLINE Pack<Real> operator*(Pack<Real> a, Pack<Real> b) {
  return Pack<Real>(a.vector * b.vector);
}
template <class Real>
WARPSTEP_INLINE Pack<Real> operator/(Pack<Real> a, Pack<Real> b) {
  return Pack<Real>(a.vector / b.vector);
}
template <class Real>
WARPSTEP_INLINE Pack<Real> operator-(Pack<Real> a) {
  return Pack<Real>(hn::Neg(a.vector));
}
template <class Real>
WARPSTEP_INLINE Mask<Real> operator<(Pack<Real> a, Pack<Real> b) {
  return hn::Lt(a.vector, b.vector);
}

template <class Real>
WARPSTEP_INLINE Pack<Real> fma(Pack<Real> a, Pack<Real> b, Pack<Real> c) {
  return Pack<Real>(hn::MulAdd(a.vector, b.vector, c.vector));
}
template <class Real>
WARPSTEP_INLINE Pack<Real> select(Mask<Real> condition, Pack<Real> if_true, Pack<Real> if_false) {
#if HWY_TARGET == HWY_AVX2
  // Against zero this folds to one AND, where GCC makes two instructions of a blend.
  constexpr auto tag = fixed_tag<Real>;
  const Integers<Real> bits = hn::BitCast(tag, hn::VecFromMask(real_tag<Real>, condition));
  return Pack<Real>(hn::BitCast(real_tag<Real>,
                                hn::Or(hn::And(bits, hn::BitCast(tag, if_true.vector)),
                                       hn::And(hn::Not(bits), hn::BitCast(tag, if_false.vector)))));
#else
  return Pack<Real>(hn::IfThenElse(condition, if_true.vector, if_false.vector));
#endif
}
template <class Real>
WARPSTEP_INLINE Pack<Real> abs(Pack<Real> a) {
  return Pack<Real>(hn::Abs(a.vector));
}
template <class Real>
WARPSTEP_INLINE Pack<Real> max(Pack<Real> a, Pack<Real> b) {
  return Pack<Real>(hn::Max(a.vector, b.vector));
}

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
WARPSTEP_INLINE auto load(const T* from) {
  const auto vector = hn::Load(hn::ScalableTag<T>(), from);
  if constexpr (std::is_integral_v<T>) {
    return vector;
  } else {
    return Pack<T>(vector);
  }
}
template <class T>
WARPSTEP_INLINE auto load(const Columns<T>& columns, std::size_t index) {
  using Loaded = decltype(load(columns.x.data()));
  return Vec3<Loaded>{load(&columns.x[index]), load(&columns.y[index]), load(&columns.z[index])};
}

template <class Real>
WARPSTEP_INLINE void store(const Vec3<Pack<Real>>& v, Columns<Real>& columns, std::size_t index) {
  for (int axis = 0; axis < 3; ++axis) {
    hn::Store(v[axis].vector, real_tag<Real>, &columns[axis][index]);
  }
}

/// `table[places]`, for a table that is one vector.
template <class Real>
WARPSTEP_INLINE Pack<Real> pick(Pack<Real> table, Integers<Real> places) {
  return Pack<Real>(hn::TableLookupLanes(table.vector, hn::IndicesFromVec(real_tag<Real>, places)));
}
template <class Real>
WARPSTEP_INLINE Pack<Real> gather(const Real* table, Integers<Real> places) {
  return Pack<Real>(hn::GatherIndex(real_tag<Real>, table, places));
}

/// For the rare paths that go lane by lane.
template <class Real>
WARPSTEP_INLINE std::array<Real, lanes<Real>> unpack(Pack<Real> pack) {
  std::array<Real, lanes<Real>> values{};
  hn::StoreU(pack.vector, real_tag<Real>, values.data());
  return values;
}

/// Bit k is lane k.
template <class Real>
WARPSTEP_INLINE unsigned to_bits(Mask<Real> mask) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(real_tag<Real>, mask, bytes.data());
  return bytes[0] | bytes[1] << 8U;
}

template <class Real>
WARPSTEP_INLINE Vec3<Pack<Real>> broadcast(const Vec3<Real>& v) {
  return {Pack<Real>(v.x), Pack<Real>(v.y), Pack<Real>(v.z)};
}
template <class Real>
WARPSTEP_INLINE Triangular<Pack<Real>> broadcast(const Triangular<Real>& m) {
  using P = Pack<Real>;
  return {P(m.xx), P(m.yy), P(m.zz), P(m.xy), P(m.xz), P(m.yz)};
}

/// How many packs of doubles one `Pack<Real>` fills.
template <class Real>
constexpr std::size_t double_parts = lanes<Real> / lanes<double>;

/// One of those parts of a vector, with its lanes widened to the 64-bit type `Wide`.
template <class Wide, class Vector>
WARPSTEP_INLINE auto widen(Vector vector, [[maybe_unused]] std::size_t part) {
  constexpr hn::ScalableTag<Wide> wide;
  if constexpr (std::is_same_v<hn::TFromV<Vector>, Wide>) {
    return vector;
  } else if constexpr (sizeof(hn::TFromV<Vector>) == sizeof(Wide)) {
    return hn::ConvertTo(wide, vector);
  } else {
    constexpr hn::Half<hn::DFromV<Vector>> half;
    return hn::PromoteTo(wide,
                         part == 0 ? hn::LowerHalf(half, vector) : hn::UpperHalf(half, vector));
  }
}
