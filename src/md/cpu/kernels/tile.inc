// The shape of a tile, after the cluster pairs of Páll and Hess (Comput. Phys. Commun. 184, 2641,
// 2013). Lane r * cluster_size + c pairs particle r of a row with particle c of a cluster: 4 by 4
// floats with AVX-512, 2 by 4 with AVX2. No lane is gathered or scattered.

template <class Real>
constexpr std::size_t cluster_size = std::min<std::size_t>(4, lanes<Real>);
template <class Real>
constexpr std::size_t row_size = lanes<Real> / cluster_size<Real>;

template <class Real>
constexpr hn::CappedTag<Fixed<Real>, cluster_size<Real>> cluster_tag;

/// A cluster's values, once for each particle of a row.
template <class T>
WARPSTEP_INLINE auto load_cluster(const T* values) {
  constexpr hn::ScalableTag<T> tag;
  if constexpr (row_size<T> == 1) {
    return hn::Load(tag, values);
  } else if constexpr (sizeof(T) == 4) {
    return hn::LoadDup128(tag, values);
  } else {
    const auto half = hn::Load(hn::Half<hn::ScalableTag<T>>(), values);
    return hn::Combine(tag, half, half);
  }
}

/// In each lane, the index of its particle of the cluster that starts at `first`.
template <class Real>
WARPSTEP_INLINE Integers<Real> cluster_indices(std::size_t first) {
  const auto within =
      hn::And(hn::Iota(fixed_tag<Real>, 0), hn::Set(fixed_tag<Real>, cluster_size<Real> - 1));
  return within + hn::Set(fixed_tag<Real>, static_cast<Fixed<Real>>(first));
}

/// In each lane, the index of its particle of the row that starts at `first`.
template <class Real>
WARPSTEP_INLINE Integers<Real> row_indices(std::size_t first) {
  const auto within =
      hn::ShiftRight<std::countr_zero(cluster_size<Real>)>(hn::Iota(fixed_tag<Real>, 0));
  return within + hn::Set(fixed_tag<Real>, static_cast<Fixed<Real>>(first));
}

/// A row's values, each across its own lanes.
template <class Real, class T>
WARPSTEP_INLINE auto load_row(const T* column, std::size_t first) {
  constexpr hn::ScalableTag<T> tag;
  if constexpr (row_size<Real> == 1) {
    return hn::Set(tag, column[first]);
  } else {
    const std::size_t within = first % cluster_size<Real>;
    return hn::TableLookupLanes(load_cluster(column + (first - within)),
                                hn::IndicesFromVec(tag, row_indices<Real>(within)));
  }
}

/// In each lane, the sum over the lanes of its particle of the row.
template <class Real>
WARPSTEP_INLINE Integers<Real> sum_for_row(Integers<Real> terms) {
  terms = terms + hn::Reverse2(fixed_tag<Real>, terms);
  if constexpr (cluster_size<Real> == 4) terms = terms + hn::Reverse4(fixed_tag<Real>, terms);
  return terms;
}

/// For each particle of the cluster, the sum over its lanes.
template <class Real, class Vector>
WARPSTEP_INLINE auto sum_for_cluster(Vector terms) {
  if constexpr (hn::MaxLanes(hn::DFromV<Vector>()) > cluster_size<Real>) {
    constexpr hn::Half<hn::DFromV<Vector>> half;
    return sum_for_cluster<Real>(hn::LowerHalf(half, terms) + hn::UpperHalf(half, terms));
  } else {
    return terms;
  }
}

/// The particles of one row of the list, held in registers while they meet their clusters.
template <class Real>
class Row {
 public:
  WARPSTEP_INLINE Row(const Particles<Real>& particles, std::int64_t step, std::size_t first)
      : first_(first),
        x_(particles.motion(step).coordinates.x.data()),
        y_(particles.motion(step).coordinates.y.data()),
        z_(particles.motion(step).coordinates.z.data()),
        types_(particles.types.data()),
        here_{load_row<Real>(x_, first), load_row<Real>(y_, first), load_row<Real>(z_, first)} {}

  [[nodiscard]] std::size_t first() const { return first_; }

  /// The minimum image, in coordinates, from the cluster's particles to the row's.
  [[nodiscard]] WARPSTEP_INLINE Vec3<Integers<Real>> difference(std::size_t cluster) const {
    return {here_.x - load_cluster(x_ + cluster), here_.y - load_cluster(y_ + cluster),
            here_.z - load_cluster(z_ + cluster)};
  }

  /// Each lane's place in a layer of the pair table is the sum of these two.
  [[nodiscard]] WARPSTEP_INLINE Integers<Real> table_rows(int type_count) const {
    // Both are small, and not every target multiplies 64-bit lanes.
    constexpr hn::Repartition<std::int32_t, hn::ScalableTag<Fixed<Real>>> narrow;
    return hn::BitCast(fixed_tag<Real>, hn::BitCast(narrow, load_row<Real>(types_, first_)) *
                                            hn::Set(narrow, type_count));
  }
  [[nodiscard]] WARPSTEP_INLINE Integers<Real> table_columns(std::size_t cluster) const {
    return load_cluster(types_ + cluster);
  }

 private:
  std::size_t first_;
  const Fixed<Real>*x_, *y_, *z_, *types_;
  Vec3<Integers<Real>> here_;
};

/// The squared ranges of a row's pairs.
template <class Real>
class RowRanges {
 public:
  WARPSTEP_INLINE RowRanges(const PairRanges<Real>& ranges, const Particles<Real>& particles,
                            const Row<Real>& row, int types)
      : row_(row),
        base_(ranges.base.data()),
        slope_(ranges.slope.data()),
        entries_(ranges.entries),
        diameters_(ranges.sized ? particles.diameters.data() : nullptr),
        first_base_(load(base_)),
        first_slope_(load(slope_)),
        own_diameters_(ranges.sized ? Pack<Real>(load_row<Real>(diameters_, row.first()))
                                    : Pack<Real>(0)),
        table_rows_(row.table_rows(types)) {}

  [[nodiscard]] WARPSTEP_INLINE Pack<Real> squares(std::size_t cluster) const {
    const Pack<Real> base = look_up(base_, first_base_, cluster);
    if (diameters_ == nullptr) return base;
    const Pack<Real> diameters = own_diameters_ + Pack<Real>(load_cluster(diameters_ + cluster));
    const Pack<Real> range = fma(look_up(slope_, first_slope_, cluster), diameters, base);
    return range * abs(range);
  }

 private:
  [[nodiscard]] WARPSTEP_INLINE Pack<Real> look_up(const Real* column, Pack<Real> first,
                                                   std::size_t cluster) const {
    if (entries_ == 1) return first;
    const Integers<Real> places = table_rows_ + row_.table_columns(cluster);
    return entries_ <= lanes<Real> ? pick(first, places) : gather(column, places);
  }

  const Row<Real>& row_;
  const Real *base_, *slope_;
  std::size_t entries_;
  const Real* diameters_;
  Pack<Real> first_base_, first_slope_, own_diameters_;
  Integers<Real> table_rows_;
};
