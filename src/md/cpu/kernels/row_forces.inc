// Two ways to the forces between a row of the list and its clusters. Each offers those `of_tile`,
// and will `add_to` a row's sums all of them.

template <class Real>
struct TilePairs {
  // Both are in quanta, but not yet rounded. The force is that on the row's particles.
  [[nodiscard]] WARPSTEP_INLINE Pack<Real> force(int axis) const {
    return value * separation[axis];
  }
  [[nodiscard]] WARPSTEP_INLINE Pack<Real> virial(int axis) const {
    return force(axis) * separation[axis];
  }

  Vec3<Pack<Real>> separation;
  Pack<Real> value;  ///< The force over the distance, and before that the squared distance.
};

/// Lennard-Jones is so cheap that it is computed in every lane, from a table held in registers.
template <class Real, PairForm form>
class DirectForces {
 public:
  WARPSTEP_INLINE DirectForces(const System<Real>& system, const Instant<Real>& now,
                               std::size_t number, const Domain<Real>& domain)
      : row_(system.particles, now.step, domain.particles.begin + number * row_size<Real>),
        tiles_(domain.row(number)),
        masks_(&domain.masks[domain.row_starts[number]]),
        all_masked_(
            system.wiring.exclusions.any() || row_.first() < system.particles.first ||
            (domain.with_ghosts && tiles_.data()[1].cluster < system.particles.ghosts.begin)),
        shifts_force_(any_box && system.rules->table.shifts_force),
        metric_(broadcast(now.geometry.metric)),
        table_rows_(row_.table_rows(system.rules->table.types)),
        entries_(entries_for_row(system.force_pairs, system.rules->table.types)) {}

  [[nodiscard]] WARPSTEP_INLINE TilePairs<Real> of_tile(std::size_t tile) const {
    return forces<true>(distances(tiles_[tile]), tiles_[tile], masks_ + tile);
  }

  template <class Sums>
  WARPSTEP_INLINE void add_to(Sums& sums, Fixed<Real>* cluster_sums) const {
    if (all_masked_) {
      add_all<true>(sums, cluster_sums);
    } else {
      add_all<false>(sums, cluster_sums);
    }
  }

 private:
  static constexpr bool any_box = form == PairForm::lennard_jones;

  /// The one entry in every lane, or the whole of a small table. Or else each particle's row of the
  /// table across its lanes, and `table_rows_` then points to those.
  WARPSTEP_INLINE PairEntry<Pack<Real>> entries_for_row(const PairColumns<Real>& table, int types) {
    const bool fits = types * types <= static_cast<int>(lanes<Real>);
    const Integers<Real> places = table_rows_ + cluster_indices<Real>(0);
    if (!fits) table_rows_ = hn::Iota(fixed_tag<Real>, 0) - cluster_indices<Real>(0);
    const auto take = [&](const Column<Real>& column) __attribute__((always_inline)) {
      if constexpr (form == PairForm::single) return Pack<Real>(column[0]);
      return fits ? load(column.data()) : gather(column.data(), places);
    };
    return {{take(table.coefficients[0]), take(table.coefficients[1])},
            take(table.cutoff2),
            take(table.force_shift)};
  }

  [[nodiscard]] WARPSTEP_INLINE PairEntry<Pack<Real>> entries_of(const Tile& tile) const {
    if constexpr (form == PairForm::single) return entries_;
    const Integers<Real> places = table_rows_ + row_.table_columns(tile.cluster);
    return {{pick(entries_.coefficients[0], places), pick(entries_.coefficients[1], places)},
            pick(entries_.cutoff2, places),
            pick(entries_.force_shift, places)};
  }

  [[nodiscard]] WARPSTEP_INLINE TilePairs<Real> distances(const Tile& tile) const {
    Vec3<Pack<Real>> separation =
        transform<any_box>(metric_, to_real<Real>(row_.difference(tile.cluster)));
    return {separation, squared_length(separation)};
  }

  template <bool with_mask>
  [[nodiscard]] WARPSTEP_INLINE TilePairs<Real> forces(const TilePairs<Real>& distances,
                                                       const Tile& tile,
                                                       const std::uint16_t* mask) const {
    // The shift takes a square root, which a box that is merely tilted need not pay for.
    const Pack<Real> force_over_r =
        shifts_force_ ? truncated_pair<true>(distances.value, entries_of(tile)).force_over_r
                      : truncated_pair<false>(distances.value, entries_of(tile)).force_over_r;
    return {distances.separation, with_mask ? masked(*mask, force_over_r) : force_over_r};
  }

  /// A tile is one chain of dependent instructions, too long for the processor to overlap many.
  /// With three tiles in flight, each at its own stage, a step is about 15% faster.
  template <bool with_masks, class Sums>
  WARPSTEP_INLINE void add_all(Sums& sums, Fixed<Real>* cluster_sums) const {
    const Tile* tile = tiles_.data();
    const Tile* const end = tile + tiles_.size();
    const std::uint16_t* mask = masks_;
    TilePairs<Real> ready = of_tile(0);
    TilePairs<Real> coming = distances(tile[1]);
    for (; tile + 1 != end; ++tile) {
      sums.add(ready, cluster_sums + tile->sums);
      ready = forces<with_masks>(coming, tile[1], ++mask);
      coming = distances(tile[2]);
    }
    sums.add(ready, cluster_sums + tile->sums);
  }

  Row<Real> row_;
  std::span<const Tile> tiles_;
  const std::uint16_t* masks_;
  bool all_masked_;  ///< Otherwise every lane counts in all tiles but the first.
  bool shifts_force_;
  Triangular<Pack<Real>> metric_;
  Integers<Real> table_rows_;
  PairEntry<Pack<Real>> entries_;
};

/// Any other table is computed for the `NearPairs` alone, and dealt back to their lanes.
template <class Real>
class NearForces {
 public:
  WARPSTEP_INLINE NearForces(const System<Real>& system, const Instant<Real>& now,
                             std::size_t number, Domain<Real>& domain)
      : tiles_(domain.row(number)),
        force_over_r_(domain.near.force_over_r.data()),
        per_quantum_(static_cast<Real>(1 / force_quantum<Real>(system.force_exponent))) {
    const NearPairs<Real>& near = domain.near;
    if (number >= near.rows.end) find_near_forces(system, now, number, domain);
    const std::size_t before = domain.row_starts[number] - domain.row_starts[near.rows.begin];
    shares_ = &near.shares[before];
    separations_ = &near.separations[3 * lanes<Real> * before];
  }

  [[nodiscard]] WARPSTEP_INLINE TilePairs<Real> of_tile(std::size_t tile) const {
    const Real* separation = separations_ + 3 * lanes<Real> * tile;
    return {
        {load(separation), load(separation + lanes<Real>), load(separation + 2 * lanes<Real>)},
        deal(force_over_r_ + shares_[tile].first, shares_[tile].lanes) * Pack<Real>(per_quantum_)};
  }

  template <class Sums>
  WARPSTEP_INLINE void add_to(Sums& sums, Fixed<Real>* cluster_sums) const {
    for (std::size_t tile = 0; tile < tiles_.size(); ++tile) {
      sums.add(of_tile(tile), cluster_sums + tiles_[tile].sums);
    }
  }

 private:
  std::span<const Tile> tiles_;
  const Real* force_over_r_;
  Real per_quantum_;
  const typename NearPairs<Real>::Share* shares_;
  const Real* separations_;
};
