// Finding `NearPairs`, and their forces.

template <class Real, bool in_full>
void find_near_pairs(const System<Real>& system, const Instant<Real>& now, std::size_t first_row,
                     Domain<Real>& domain) {
  const Particles<Real>& particles = system.particles;
  const Triangular<Pack<Real>> metric = broadcast(now.geometry.metric);
  const int types = system.rules->table.types;
  const bool typed = system.rules->typed;
  const Real* const diameters = system.rules->table.sized ? particles.diameters.data() : nullptr;

  // A vector store may alias anything, so what the loop needs is read before it.
  NearPairs<Real>& near = domain.near;
  auto* share = near.shares.data();
  Real* separations = near.separations.data();
  Real* const squares = near.r2.data();
  Fixed<Real>* const places = near.places.data();
  const std::array sizes = {near.diameters[0].data(), near.diameters[1].data()};
  const std::uint16_t* mask = &domain.masks[domain.row_starts[first_row]];

  std::uint32_t size = 0;
  std::size_t number = first_row;
  for (; number < domain.rows() && share < &near.shares[near.enough_tiles]; ++number) {
    const Row<Real> row(particles, now.step, domain.particles.begin + number * row_size<Real>);
    RowRanges<Real> ranges(system.force_ranges, particles, row, types);
    const Integers<Real> table_rows = row.table_rows(types);
    const auto own_diameters =
        diameters != nullptr ? load_row<Real>(diameters, row.first()) : hn::Zero(real_tag<Real>);
    for (const Tile tile : domain.row(number)) {
      Vec3<Integers<Real>> difference = row.difference(tile.cluster);
      Vec3<Pack<Real>> separation = transform<true>(metric, to_real<Real>(difference));
      const Pack<Real> r2 = squared_length(separation);
      const unsigned bits = to_bits<Real>(r2 < ranges.squares(tile.cluster)) & *mask++;
      for (int axis = 0; axis < 3; ++axis, separations += lanes<Real>) {
        store(separation[axis], separations);
      }
      squeeze<Real>(r2.vector, bits, squares + size);
      if (typed) squeeze<Real>(table_rows + row.table_columns(tile.cluster), bits, places + size);
      if (diameters != nullptr) {
        squeeze<Real>(own_diameters, bits, sizes[0] + size);
        squeeze<Real>(load_cluster(diameters + tile.cluster), bits, sizes[1] + size);
      }
      if constexpr (in_full) {
        squeeze<Real>(row_indices<Real>(row.first()), bits, &near.indices[0][size]);
        squeeze<Real>(cluster_indices<Real>(tile.cluster), bits, &near.indices[1][size]);
        for (int axis = 0; axis < 3; ++axis) {
          squeeze<Real>(difference[axis], bits, &near.differences[axis][size]);
        }
      }
      *share++ = {size, bits};
      size += std::popcount(bits);
    }
  }
  near.rows = {first_row, number};
  near.size = size;
}

template <class Real>
void add_friction(const System<Real>& system, const Instant<Real>& now, NearPairs<Real>& near) {
  using P = Pack<Real>;
  constexpr auto tag = fixed_tag<Real>;
  const Particles<Real>& particles = system.particles;
  const Columns<Real>& velocities = particles.motion(now.step).velocities;
  const PairFriction<Real>& rule = now.rule.pair_friction;
  const bool typed = system.rules->table.types > 1;
  for (std::size_t first = 0; first < near.size; first += lanes<Real>) {
    const Integers<Real> own = load(&near.indices[0][first]), other = load(&near.indices[1][first]);
    const auto relative = [&](const Column<Real>& column) __attribute__((always_inline)) {
      return gather(column.data(), own) - gather(column.data(), other);
    };
    const auto drag = [&](Integers<Real> indices) __attribute__((always_inline)) {
      return gather(system.wiring.pair_drags,
                    hn::GatherIndex(tag, particles.types.data(), indices));
    };
    const Integers<Real> id = hn::GatherIndex(tag, particles.noise_ids().data(), own);
    const Integers<Real> other_id = hn::GatherIndex(tag, particles.noise_ids().data(), other);
    const P friction = pair_friction(
        PairFriction<P>{P(rule.inverse_cutoff), P(rule.noise), P(rule.shear_rate)},
        transform<true>(broadcast(now.geometry.metric),
                        to_real<Real>(load(near.differences, first))),
        load(&near.r2[first]),
        Vec3<P>{relative(velocities.x), relative(velocities.y), relative(velocities.z)},
        typed ? P(0.5) * (drag(own) + drag(other)) : P(system.wiring.pair_drags[0]),
        signed_words<Real>(system.integrator.pair_noise, now.step, hn::Min(id, other_id),
                           hn::Max(id, other_id))[0]);
    store(load(&near.force_over_r[first]) + friction, &near.force_over_r[first]);
  }
}

template <class Real>
void find_near_forces(const System<Real>& system, const Instant<Real>& now, std::size_t first_row,
                      Domain<Real>& domain) {
  NearPairs<Real>& near = domain.near;
  const bool with_friction = system.integrator.friction_cutoff > 0;
  (with_friction ? find_near_pairs<Real, true> : find_near_pairs<Real, false>)(system, now,
                                                                               first_row, domain);
  sum_layers<Real, false>(system.rules->for_forces.pairs, system.rules->typed,
                          {near.size,
                           near.r2.data(),
                           near.places.data(),
                           {near.diameters[0].data(), near.diameters[1].data()},
                           near.force_over_r.data(),
                           nullptr});
  if (with_friction) add_friction(system, now, near);
}
