// What acts on a vector of particles beyond their pairs.

/// A Vec3 for each lane, on its way between vector and scalar code.
template <class Real>
class LaneVectors {
 public:
  [[nodiscard]] WARPSTEP_INLINE Vec3<Real> get(std::size_t lane) const {
    return {values_.x[lane], values_.y[lane], values_.z[lane]};
  }
  WARPSTEP_INLINE void set(std::size_t lane, const Vec3<Real>& value) {
    for (int axis = 0; axis < 3; ++axis) values_[axis][lane] = value[axis];
  }

  [[nodiscard]] WARPSTEP_INLINE Vec3<Pack<Real>> packs() const {
    return {load(values_.x.data()), load(values_.y.data()), load(values_.z.data())};
  }
  WARPSTEP_INLINE void set(const Vec3<Pack<Real>>& packs) {
    for (int axis = 0; axis < 3; ++axis) store(packs[axis], values_[axis].data());
  }

 private:
  alignas(Pack<Real>) Vec3<std::array<Real, lanes<Real>>> values_{};
};

/// Calls `visit(value, mask)` for each value among the lanes of a column. There is seldom a second.
template <class Real, class Visit>
WARPSTEP_INLINE void for_each_distinct(const Fixed<Real>* values, Visit visit) {
  for (unsigned left = (1U << lanes<Real>)-1; left != 0;) {
    const Fixed<Real> value = values[std::countr_zero(left)];
    const Mask<Real> alike =
        hn::RebindMask(real_tag<Real>, load(values) == hn::Set(fixed_tag<Real>, value));
    left &= ~to_bits<Real>(alike);
    visit(value, alike);
  }
}

/// The force over the length of bonds of one type. The compiler makes vectors of the inner loop.
template <class Real>
WARPSTEP_INLINE Pack<Real> bond_force_over_r(const LinkEntry<Real>* entries, Fixed<Real> type,
                                             Pack<Real> r2) {
  const std::array<Real, lanes<Real>> squares = unpack(r2);
  alignas(Pack<Real>) std::array<Real, lanes<Real>> sums{};
  for (LinkEntry<Real> entry = entries[type];; entry = entries[entry.next]) {
#pragma omp simd simdlen(lanes <Real>)
    for (std::size_t lane = 0; lane < lanes<Real>; ++lane) {
      sums[lane] += link_detail::evaluate(BondPotentials{}, squares[lane], entry).force_over_r;
    }
    if (entry.next == 0) return load(sums.data());
  }
}

/// The bonds of chains go by vectors. All else takes the particles one at a time.
template <class Real>
class Loads {
 public:
  Loads(const System<Real>& system, const Instant<Real>& now)
      : particles_(system.particles),
        terms_(system.rules->for_forces.terms),
        scene_{system.integrator, now.rule, now.geometry.metric, system.wiring, terms_},
        subjects_(particles_, now.step, now.step),
        chain_terms_(particles_.partners[0].empty() ? nullptr
                                                    : std::exchange(terms_.links.bonds, nullptr)) {}

  WARPSTEP_INLINE Load<Pack<Real>> on(std::size_t first, const Vec3<Pack<Real>>& pair_forces) {
    const Real quantum = scene_.rule.force_quantum;
    Load<Pack<Real>> whole{Pack<Real>(quantum) * pair_forces, as_real<Pack<Real>>()};
    for (std::size_t side = 0; side < 2 && chain_terms_ != nullptr; ++side) {
      add_bond(first, side, whole);
    }
    const bool driven = scene_.wiring.drives != nullptr;
    if (!terms_.links.any() && !terms_.externals.any() && !driven) return whole;

    forces_.set(Pack<Real>(1 / quantum) * whole.force);
    if (driven) {
      turns_.set(normal_vectors<Real>(scene_.integrator.propulsion_noise, scene_.rule.step,
                                      load(&particles_.noise_ids()[first])));
    }
    add_the_rest(first);
    return {forces_.packs(), whole.link_virial + link_virials_.packs()};
  }

 private:
  /// As `link_detail::bond_pull`.
  WARPSTEP_INLINE void add_bond(std::size_t first, std::size_t side,
                                Load<Pack<Real>>& whole) const {
    using P = Pack<Real>;
    const Columns<Fixed<Real>>& coordinates = particles_.motion(scene_.rule.step).coordinates;
    const Integers<Real> partners = load(&particles_.partners[side][first]);
    Vec3<Integers<Real>> difference = load(coordinates, first);
    for (int axis = 0; axis < 3; ++axis) {
      difference[axis] =
          hn::GatherIndex(fixed_tag<Real>, coordinates[axis].data(), partners) - difference[axis];
    }
    Vec3<P> bond = transform<true>(broadcast(scene_.metric), to_real<Real>(difference));
    Vec3<P> scaled = by_axis(bond, broadcast(scene_.rule.inverse_reach));

    P tension(0);
    for_each_distinct<Real>(
        &particles_.bond_types[side][first], [&](Fixed<Real> type,
                                                 Mask<Real> alike) __attribute__((always_inline)) {
          if (type < 0 || chain_terms_[type].potential < 0) return;
          const P own = select(dot(scaled, scaled) < P(1),
                               -bond_force_over_r(chain_terms_, type, dot(bond, bond)),
                               P(std::numeric_limits<double>::quiet_NaN()));
          tension = select(alike, own, tension);
        });
    whole.force = whole.force + tension * bond;
    whole.link_virial = whole.link_virial + by_axis(P(-0.5) * bond, tension * bond);
  }

  HWY_NOINLINE HWY_FLATTEN void add_the_rest(std::size_t first) {
    // Padding comes before all particles, so its lanes are still zero.
    for (std::size_t index = std::max(first, particles_.first); index < first + lanes<Real>;
         ++index) {
      const std::size_t lane = index - first;
      const Subject<Real> subject = subjects_.at(index, forces_.get(lane));
      const Load<Real> whole = update::driven_load(
          scene_, subject, terms_.externals.any() ? scene_.wiring.roles[subject.id].groups : 0,
          subjects_, [&](const RandomStream& /*stream*/) { return turns_.get(lane); });
      forces_.set(lane, whole.force);
      link_virials_.set(lane, whole.link_virial);
    }
  }

  const Particles<Real>& particles_;
  Terms<Real> terms_;  ///< Those that go one particle at a time.
  Scene<Real> scene_;
  Subjects<Real> subjects_;
  const LinkEntry<Real>* chain_terms_;
  LaneVectors<Real> forces_, link_virials_, turns_;
};
