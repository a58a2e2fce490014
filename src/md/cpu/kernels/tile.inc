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
template <class Real>
WARPSTEP_INLINE Integers<Real> load_cluster(const Fixed<Real>* values) {
  if constexpr (row_size<Real> == 1) {
    return hn::Load(fixed_tag<Real>, values);
  } else if constexpr (std::is_same_v<Real, float>) {
    return hn::LoadDup128(fixed_tag<Real>, values);
  } else {
    const auto half = hn::Load(cluster_tag<Real>, values);
    return hn::Combine(fixed_tag<Real>, half, half);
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
template <class Real>
WARPSTEP_INLINE Integers<Real> load_row(const Fixed<Real>* column, std::size_t first) {
  if constexpr (row_size<Real> == 1) {
    return hn::Set(fixed_tag<Real>, column[first]);
  } else {
    const std::size_t within = first % cluster_size<Real>;
    return hn::TableLookupLanes(load_cluster<Real>(column + (first - within)),
                                hn::IndicesFromVec(fixed_tag<Real>, row_indices<Real>(within)));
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
        first_real_(particles.first),
        x_(particles.motion(step).coordinates.x.data()),
        y_(particles.motion(step).coordinates.y.data()),
        z_(particles.motion(step).coordinates.z.data()),
        types_(particles.types.data()),
        here_{load_row<Real>(x_, first), load_row<Real>(y_, first), load_row<Real>(z_, first)} {}

  /// The minimum image, in coordinates, from the cluster's particles to the row's.
  [[nodiscard]] WARPSTEP_INLINE Vec3<Integers<Real>> difference(std::size_t cluster) const {
    return {here_.x - load_cluster<Real>(x_ + cluster), here_.y - load_cluster<Real>(y_ + cluster),
            here_.z - load_cluster<Real>(z_ + cluster)};
  }

  /// Each lane's place in a layer of the pair table is the sum of these two.
  [[nodiscard]] WARPSTEP_INLINE Integers<Real> table_rows(int type_count) const {
    // Both are small, and not every target multiplies 64-bit lanes.
    constexpr hn::Repartition<std::int32_t, hn::ScalableTag<Fixed<Real>>> narrow;
    return hn::BitCast(fixed_tag<Real>, hn::BitCast(narrow, load_row<Real>(types_, first_)) *
                                            hn::Set(narrow, type_count));
  }
  [[nodiscard]] WARPSTEP_INLINE Integers<Real> table_columns(std::size_t cluster) const {
    return load_cluster<Real>(types_ + cluster);
  }

  /// All bits set in the lanes that count. It leaves out padding, and in the row's own cluster a
  /// particle's pair with itself and the second copy of each other pair.
  [[nodiscard]] WARPSTEP_INLINE Integers<Real> counted(std::size_t cluster) const {
    const Integers<Real> own = row_indices<Real>(first_);
    const auto padding = own < hn::Set(fixed_tag<Real>, static_cast<Fixed<Real>>(first_real_));
    return hn::VecFromMask(fixed_tag<Real>,
                           hn::AndNot(padding, own < cluster_indices<Real>(cluster)));
  }
  /// Otherwise every lane counts in all tiles but the first.
  [[nodiscard]] bool has_padding() const { return first_ < first_real_; }

  /// The indices of the two particles in a lane.
  [[nodiscard]] std::array<std::size_t, 2> pair_in(std::size_t lane, std::size_t cluster) const {
    return {first_ + lane / cluster_size<Real>, cluster + lane % cluster_size<Real>};
  }

 private:
  std::size_t first_, first_real_;
  const Fixed<Real>*x_, *y_, *z_, *types_;
  Vec3<Integers<Real>> here_;
};

/// Zero in the lanes that do not count.
template <class Real>
WARPSTEP_INLINE Pack<Real> masked(Integers<Real> counted, Pack<Real> value) {
  return Pack<Real>(hn::And(hn::BitCast(real_tag<Real>, counted), value.vector));
}
