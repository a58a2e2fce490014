// The forces, under Newton's third law. Both ends of a pair sum their terms lane by lane, the row
// in registers and the cluster in memory, and lanes are joined once for each cluster.

template <class Real>
WARPSTEP_INLINE Integers<Real> biases() {
  return hn::Set(fixed_tag<Real>, Domain<Real>::bias);
}

/// `bits` is the OR of some biased sums.
template <class Real>
WARPSTEP_INLINE bool in_range(Integers<Real> bits) {
  const auto high = hn::And(bits, hn::Set(fixed_tag<Real>, -2 * Domain<Real>::bias));
  return hn::AllTrue(fixed_tag<Real>, high == hn::Zero(fixed_tag<Real>));
}

template <class Real>
struct RowSums {
  WARPSTEP_INLINE RowSums()
      : own{biases<Real>(), biases<Real>(), biases<Real>()}, bits(hn::Zero(fixed_tag<Real>)) {}

  /// Adds the terms to the row's sums and takes them from a cluster's.
  WARPSTEP_INLINE void add(const Vec3<Pack<Real>>& terms, Fixed<Real>* place) {
    Fixed<Real>* cluster_sums = std::assume_aligned<sizeof(Integers<Real>)>(place);
    for (int axis = 0; axis < 3; ++axis) {
      const Integers<Real> quanta = to_quanta(terms[axis]);
      const Integers<Real> other = load(cluster_sums + axis * lanes<Real>) - quanta;
      hn::Store(other, fixed_tag<Real>, cluster_sums + axis * lanes<Real>);
      own[axis] = own[axis] + quanta;
      bits = hn::Or3(bits, own[axis], other);
    }
  }

  /// The sums wrap, so this restores the cluster's exactly, whatever the terms were.
  WARPSTEP_INLINE void undo(const Vec3<Pack<Real>>& terms, Fixed<Real>* cluster_sums) {
    for (int axis = 0; axis < 3; ++axis) {
      const Integers<Real> quanta = to_quanta(terms[axis]);
      Fixed<Real>* other = cluster_sums + axis * lanes<Real>;
      hn::Store(load(other) + quanta, fixed_tag<Real>, other);
      own[axis] = own[axis] - quanta;
    }
    bits = hn::Zero(fixed_tag<Real>);
  }

  Vec3<Integers<Real>> own;
  Integers<Real> bits;  ///< The OR of every value that either side's sums have taken.
};

/// The forces on a row's particles from a cluster's, in quanta but not yet rounded.
template <class Real, PairForm form>
class RowForces {
 public:
  WARPSTEP_INLINE RowForces(const Interaction<Real, form>& interaction, const Row<Real>& row,
                            int types)
      : interaction_(interaction),
        row_(row),
        table_rows_(interaction_.narrow_to(row.table_rows(types))) {}

  /// A separation and a number: the squared distance at first, then the force over the distance.
  struct Pairs {
    Vec3<Pack<Real>> separation;
    Pack<Real> value;

    [[nodiscard]] WARPSTEP_INLINE Vec3<Pack<Real>> terms() const {
      return {value * separation.x, value * separation.y, value * separation.z};
    }
  };

  [[nodiscard]] WARPSTEP_INLINE Pairs distances(const Tile& tile) const {
    Vec3<Pack<Real>> separation =
        interaction_.separation(to_real<Real>(row_.difference(tile.cluster)));
    return {separation, squared_length(separation)};
  }

  [[nodiscard]] WARPSTEP_INLINE Pairs forces(const Pairs& distances, const Tile& tile) const {
    const Integers<Real> places = table_rows_ + row_.table_columns(tile.cluster);
    return {distances.separation, interaction_.evaluate(distances.value, places).force_over_r};
  }

  [[nodiscard]] WARPSTEP_INLINE Pairs masked_forces(const Tile& tile) const {
    Pairs all = forces(distances(tile), tile);
    return {all.separation, masked(row_.counted(tile.cluster), all.value)};
  }

 private:
  Interaction<Real, form> interaction_;
  const Row<Real>& row_;
  Integers<Real> table_rows_;
};

/// Takes back a row that overflowed, and adds it again tile by tile: those that do not fit go to
/// the wide sums. Returns the row's own narrow sums.
template <class Real, PairForm form>
HWY_NOINLINE RowSums<Real> sum_row_again(const System<Real>& system, std::int64_t step,
                                         std::size_t first, std::span<const Tile> tiles,
                                         Domain<Real>& domain) {
  const Interaction<Real, form> interaction(system.force_pairs, system.geometry.metric);
  const Row<Real> row(system.particles, step, first);
  RowForces<Real, form> forces(interaction, row, system.force_pairs.types);
  RowSums<Real> sums;
  for (const Tile& tile : tiles) {
    sums.undo(forces.masked_forces(tile).terms(), &domain.sums[tile.sums]);
  }
  sums = {};
  for (const Tile& tile : tiles) {
    const Vec3<Pack<Real>> terms = forces.masked_forces(tile).terms();
    sums.add(terms, &domain.sums[tile.sums]);
    if (in_range<Real>(sums.bits)) continue;
    sums.undo(terms, &domain.sums[tile.sums]);
    const auto x = unpack(terms.x), y = unpack(terms.y), z = unpack(terms.z);
    for (std::size_t lane = 0; lane < lanes<Real>; ++lane) {
      const Vec3d term{x[lane], y[lane], z[lane]};
      if (term == Vec3d{}) continue;
      const auto [own, other] = row.pair_in(lane, tile.cluster);
      domain.add_wide(own, system.particles.ids[own], term);
      domain.add_wide(other, system.particles.ids[other], -1.0 * term);
    }
  }
  return sums;
}

template <class Real, PairForm form>
WARPSTEP_INLINE RowSums<Real> sum_row(const RowForces<Real, form>& row, bool has_padding,
                                      std::span<const Tile> tiles, Fixed<Real>* cluster_sums) {
  RowSums<Real> sums;
  const Tile* tile = tiles.data();
  const Tile* const end = tile + tiles.size();
  if (has_padding) [[unlikely]] {
    for (; tile != end; ++tile) {
      sums.add(row.masked_forces(*tile).terms(), cluster_sums + tile->sums);
    }
    return sums;
  }
  // A tile is one chain of dependent instructions, too long for the processor to overlap many. With
  // three tiles in flight, each at its own stage, a step is about 15% faster.
  auto ready = row.masked_forces(tile[0]);
  auto coming = row.distances(tile[1]);
  for (; tile + 1 != end; ++tile) {
    sums.add(ready.terms(), cluster_sums + tile->sums);
    ready = row.forces(coming, tile[1]);
    coming = row.distances(tile[2]);
  }
  sums.add(ready.terms(), cluster_sums + tile->sums);
  return sums;
}

/// Writes a cluster's forces, the sum of `extra` and of its sums in memory, and resets those.
template <class Real>
WARPSTEP_INLINE void close_cluster(Fixed<Real>* cluster_sums, const Vec3<Integers<Real>>& extra,
                                   Columns<Fixed<Real>>& forces, std::size_t index) {
  for (int axis = 0; axis < 3; ++axis) {
    Fixed<Real>* sums = cluster_sums + axis * lanes<Real>;
    hn::Store(sum_for_cluster<Real>(load(sums) - biases<Real>() + extra[axis]), cluster_tag<Real>,
              &forces[axis][index]);
    hn::Store(biases<Real>(), fixed_tag<Real>, sums);
  }
}

/// Starts to take a cache line of each column back from the cores that last read it. Done while the
/// pairs are summed, this saves two threads 8% of a step of 4,000 particles.
template <class T>
WARPSTEP_INLINE void claim_for_writing(const Columns<T>& columns, std::size_t index) {
  if (index >= columns.x.size()) return;
  for (int axis = 0; axis < 3; ++axis) __builtin_prefetch(&columns[axis][index], 1);
}

template <class Real, PairForm form>
void sum_forces(System<Real>& system, std::int64_t step, Domain<Real>& domain) {
  const Interaction<Real, form> interaction(system.force_pairs, system.geometry.metric);
  const Integers<Real> zero = hn::Zero(fixed_tag<Real>);
  Fixed<Real>* const cluster_sums = domain.sums.data();
  domain.wide_given.clear();
  domain.unsummable = no_particle;

  std::size_t row_number = 0;
  for (std::size_t cluster = domain.particles.begin; cluster < domain.particles.end;
       cluster += cluster_size<Real>) {
    constexpr std::size_t line = 64 / sizeof(Fixed<Real>);
    if (cluster % line == 0)
      claim_for_writing(system.particles.motion(step + 1).coordinates, cluster);
    claim_for_writing(domain.halo_forces,
                      (cluster - domain.particles.begin) / cluster_size<Real> * line);

    const Tile own_tile = domain.row(row_number).front();
    Vec3<Integers<Real>> from_rows{zero, zero, zero};
    for (std::size_t within = 0; within < cluster_size<Real>; within += row_size<Real>) {
      const std::span<const Tile> tiles = domain.row(row_number++);
      const Row<Real> row(system.particles, step, cluster + within);
      RowForces<Real, form> forces(interaction, row, system.force_pairs.types);
      RowSums<Real> sums = sum_row(forces, row.has_padding(), tiles, cluster_sums);
      if (!in_range<Real>(sums.bits)) [[unlikely]] {
        sums = sum_row_again<Real, form>(system, step, cluster + within, tiles, domain);
      }
      // A particle's total goes to the lane where it meets itself, which is one of its cluster's.
      const auto itself = row_indices<Real>(within) == cluster_indices<Real>(0);
      for (int axis = 0; axis < 3; ++axis) {
        from_rows[axis] = hn::IfThenElse(itself, sum_for_row<Real>(sums.own[axis] - biases<Real>()),
                                         from_rows[axis]);
      }
    }
    close_cluster<Real>(cluster_sums + own_tile.sums, from_rows, system.particles.forces, cluster);
  }
  for (std::size_t number = 0; number < domain.halo.size(); ++number) {
    close_cluster<Real>(cluster_sums + domain.halo[number].sums, {zero, zero, zero},
                        domain.halo_forces, number * cluster_size<Real>);
  }
}

template <class Real>
void collect_wide(const Domain<Real>& giver, Domain<Real>& domain) {
  const auto end = giver.wide_given.lower_bound(domain.particles.end);
  for (auto given = giver.wide_given.lower_bound(domain.particles.begin); given != end; ++given) {
    Vec3<ForceSum>& taken = domain.wide_taken[given->first];
    for (int axis = 0; axis < 3; ++axis) taken[axis].merge(given->second[axis]);
  }
}

template <class Real>
void collect_forces(System<Real>& system, std::span<const Domain<Real>> earlier,
                    Domain<Real>& domain) {
  domain.wide_taken.clear();
  collect_wide(domain, domain);
  for (const Domain<Real>& giver : earlier) {
    collect_wide(giver, domain);
    const auto place = [&giver](std::size_t index) -> std::size_t {
      return std::ranges::lower_bound(giver.halo, index, {}, &Tile::cluster) - giver.halo.begin();
    };
    const Range shared{place(domain.particles.begin), place(domain.particles.end)};
    // A vector store may alias anything, so what the loop needs is read before it.
    const Tile* const halo = giver.halo.data();
    for (int axis = 0; axis < 3; ++axis) {
      Fixed<Real>* const totals = system.particles.forces[axis].data();
      const Fixed<Real>* const halo_forces = giver.halo_forces[axis].data();
      for (std::size_t number = shared.begin; number < shared.end; ++number) {
        const std::size_t cluster = halo[number].cluster;
        Fixed<Real>* total = totals + cluster;
        const Fixed<Real>* given = halo_forces + number * cluster_size<Real>;
        const auto a = hn::Load(cluster_tag<Real>, total), b = hn::Load(cluster_tag<Real>, given);
        const auto wrapped = hn::And(hn::Xor(a, a + b), hn::Xor(b, a + b));
        if (hn::AllFalse(cluster_tag<Real>, wrapped < hn::Zero(cluster_tag<Real>))) [[likely]] {
          hn::Store(a + b, cluster_tag<Real>, total);
          continue;
        }
        for (std::size_t within = 0; within < cluster_size<Real>; ++within) {
          domain.wide_taken[cluster + within][axis].add(std::int64_t{given[within]});
        }
      }
    }
  }
}
