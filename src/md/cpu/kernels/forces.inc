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

template <class Real, bool with_virial>
struct RowSums {
  WARPSTEP_INLINE RowSums()
      : own{biases<Real>(), biases<Real>(), biases<Real>()},
        virial(own),
        bits(hn::Zero(fixed_tag<Real>)) {}

  /// Adds the forces to the row's sums and takes them from a cluster's.
  WARPSTEP_INLINE void add(const TilePairs<Real>& pairs, Fixed<Real>* place) {
    Fixed<Real>* cluster_sums = std::assume_aligned<sizeof(Integers<Real>)>(place);
    for (int axis = 0; axis < 3; ++axis) {
      const Integers<Real> quanta = to_quanta(pairs.force(axis));
      const Integers<Real> other = load(cluster_sums + axis * lanes<Real>) - quanta;
      hn::Store(other, fixed_tag<Real>, cluster_sums + axis * lanes<Real>);
      own[axis] = own[axis] + quanta;
      bits = hn::Or3(bits, own[axis], other);
      if constexpr (with_virial) {
        virial[axis] = virial[axis] + to_quanta(pairs.virial(axis));
        bits = hn::Or(bits, virial[axis]);
      }
    }
  }

  /// The sums wrap, so this restores the cluster's exactly, whatever the terms were.
  WARPSTEP_INLINE void undo(const TilePairs<Real>& pairs, Fixed<Real>* cluster_sums) {
    for (int axis = 0; axis < 3; ++axis) {
      const Integers<Real> quanta = to_quanta(pairs.force(axis));
      Fixed<Real>* other = cluster_sums + axis * lanes<Real>;
      hn::Store(load(other) + quanta, fixed_tag<Real>, other);
      own[axis] = own[axis] - quanta;
      if constexpr (with_virial) virial[axis] = virial[axis] - to_quanta(pairs.virial(axis));
    }
    bits = hn::Zero(fixed_tag<Real>);
  }

  Vec3<Integers<Real>> own, virial;
  Integers<Real> bits;  ///< The OR of every value that any of the sums has taken.
};

/// Gives a tile that does not fit the narrow sums to the wide ones.
template <class Real>
HWY_NOINLINE void add_wide_tile(const TilePairs<Real>& pairs, const Particles<Real>& particles,
                                std::size_t row, std::size_t cluster, bool with_virial,
                                Domain<Real>& domain) {
  const auto x = unpack(pairs.force(0)), y = unpack(pairs.force(1)), z = unpack(pairs.force(2));
  const Vec3<std::array<Real, lanes<Real>>> virial{unpack(pairs.virial(0)), unpack(pairs.virial(1)),
                                                   unpack(pairs.virial(2))};
  for (std::size_t lane = 0; lane < lanes<Real>; ++lane) {
    const Vec3d term{x[lane], y[lane], z[lane]};
    if (term == Vec3d{}) continue;
    const std::size_t own = row + lane / cluster_size<Real>;
    const std::size_t other = cluster + lane % cluster_size<Real>;
    domain.add_wide(own, particles.id(own), term);
    domain.add_wide(other, particles.id(other), -1.0 * term);
    for (int axis = 0; axis < 3 && with_virial; ++axis) {
      if (Total::holds(virial[axis][lane])) {
        domain.virial[axis].add(double{virial[axis][lane]});
      } else {
        domain.unsummable = std::min({domain.unsummable, particles.id(own), particles.id(other)});
      }
    }
  }
}

/// Takes back a row that overflowed, and adds it again tile by tile: those that do not fit go to
/// the wide sums. Returns the row's own narrow sums.
template <class Forces, bool with_virial, class Real>
HWY_NOINLINE RowSums<Real, with_virial> sum_row_again(const System<Real>& system,
                                                      const Instant<Real>& now, std::size_t number,
                                                      Domain<Real>& domain) {
  Forces forces(system, now, number, domain);
  const std::span<const Tile> tiles = domain.row(number);
  RowSums<Real, with_virial> sums;
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
    sums.undo(forces.of_tile(tile), &domain.sums[tiles[tile].sums]);
  }
  sums = {};
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
    TilePairs<Real> pairs = forces.of_tile(tile);
    sums.add(pairs, &domain.sums[tiles[tile].sums]);
    if (in_range<Real>(sums.bits)) continue;
    sums.undo(pairs, &domain.sums[tiles[tile].sums]);
    add_wide_tile(pairs, system.particles, domain.particles.begin + number * row_size<Real>,
                  tiles[tile].cluster, with_virial, domain);
  }
  return sums;
}

template <class Real>
WARPSTEP_INLINE void add_row_virial(const Vec3<Integers<Real>>& biased, Vec3<Total>& virial) {
  for (int axis = 0; axis < 3; ++axis) {
    Integers<double> terms = hn::Zero(fixed_tag<double>);
    for (std::size_t part = 0; part < double_parts<Real>; ++part) {
      terms = terms + widen<std::int64_t>(biased[axis] - biases<Real>(), part);
    }
    const std::int64_t sum = sum_of_lanes(terms);
    virial[axis].digits[0] += sum & 0xFFFFFFFF;
    virial[axis].digits[1] += sum >> 32;
  }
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

template <class Real, PairForm form, bool with_virial>
void sum_forces(System<Real>& system, const Instant<Real>& now, Domain<Real>& domain) {
  using Forces =
      std::conditional_t<form == PairForm::general, NearForces<Real>, DirectForces<Real, form>>;
  const std::int64_t step = now.step;
  const Integers<Real> zero = hn::Zero(fixed_tag<Real>);
  Fixed<Real>* const cluster_sums = domain.sums.data();
  domain.wide_given.clear();
  domain.unsummable = no_particle;
  domain.virial = {};
  domain.near.rows = {};

  constexpr std::size_t rows_in_cluster = cluster_size<Real> / row_size<Real>;
  std::size_t row_number = 0, closed = 0;
  for (std::size_t cluster = domain.particles.begin; cluster < domain.particles.end;
       cluster += cluster_size<Real>) {
    if (domain.with_ghosts && domain.are_bare(row_number, rows_in_cluster)) {
      row_number += rows_in_cluster;
      continue;
    }
    if (cluster % 1024 == 0 && domain.meanwhile) domain.meanwhile();
    constexpr std::size_t line = 64 / sizeof(Fixed<Real>);
    if (cluster % line == 0)
      claim_for_writing(system.particles.motion(step + 1).coordinates, cluster);
    claim_for_writing(domain.halo_forces,
                      (cluster - domain.particles.begin) / cluster_size<Real> * line);

    const Tile own_tile = domain.row(row_number).front();
    Vec3<Integers<Real>> from_rows{zero, zero, zero};
    for (std::size_t within = 0; within < cluster_size<Real>; within += row_size<Real>) {
      const std::size_t number = row_number++;
      Forces forces(system, now, number, domain);
      RowSums<Real, with_virial> sums;
      forces.add_to(sums, cluster_sums);
      if (!in_range<Real>(sums.bits)) [[unlikely]] {
        sums = sum_row_again<Forces, with_virial>(system, now, number, domain);
      }
      if constexpr (with_virial) add_row_virial<Real>(sums.virial, domain.virial);
      // A particle's total goes to the lane where it meets itself, which is one of its cluster's.
      const auto itself = row_indices<Real>(within) == cluster_indices<Real>(0);
      for (int axis = 0; axis < 3; ++axis) {
        from_rows[axis] = hn::IfThenElse(itself, sum_for_row<Real>(sums.own[axis] - biases<Real>()),
                                         from_rows[axis]);
      }
    }
    if (domain.with_ghosts) {
      for (int axis = 0; axis < 3; ++axis) {
        hn::Store(biases<Real>(), fixed_tag<Real>, cluster_sums + axis * lanes<Real>);
      }
      close_cluster<Real>(cluster_sums, from_rows, domain.halo_forces,
                          closed++ * cluster_size<Real>);
    } else {
      close_cluster<Real>(cluster_sums + own_tile.sums, from_rows, system.particles.forces,
                          cluster);
    }
  }
  for (std::size_t number = closed; number < domain.halo.size(); ++number) {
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
    const IndexRange shared{place(domain.particles.begin), place(domain.particles.end)};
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
