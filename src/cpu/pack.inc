// Vectors with the vocabulary of formulas that are generic over the number type. An engine includes
// this once inside each target's namespace, where `hn` names Highway's.
//
// In inner loops, a local that holds several vectors is not const: GCC would keep it in memory.
// Nor is one left to a default constructor, which on Arm would be compiled for the wrong target.

template <class Real>
constexpr hn::ScalableTag<Real> real_tag;
template <class Real>
constexpr hn::ScalableTag<hwy::MakeSigned<Real>> fixed_tag;
template <class Real>
constexpr std::size_t lanes = hn::MaxLanes(real_tag<Real>);

/// One integer for each lane of a `Pack<Real>`. Their arithmetic wraps.
template <class Real>
using Integers = hn::Vec<hn::ScalableTag<hwy::MakeSigned<Real>>>;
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
template <class Real>
WARPSTEP_INLINE Pack<Real> min(Pack<Real> a, Pack<Real> b) {
  return Pack<Real>(hn::Min(a.vector, b.vector));
}
template <class Real>
WARPSTEP_INLINE Pack<Real> sqrt(Pack<Real> a) {
  return Pack<Real>(hn::Sqrt(a.vector));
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
  // Read at the width that it was written, the mask never goes through memory.
  std::conditional_t<(lanes<Real> > 8), std::uint16_t, std::uint8_t> bits = 0;
  hwy::CopyBytes<sizeof bits>(bytes.data(), &bits);
  return bits;
}

template <class Real>
WARPSTEP_INLINE Vec3<Pack<Real>> broadcast(const Vec3<Real>& v) {
  return {Pack<Real>(v.x), Pack<Real>(v.y), Pack<Real>(v.z)};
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
