// The kick and the drift.

template <class Real>
HWY_NOINLINE Vec3<Pack<Real>> widened_forces(const Particles<Real>& particles, std::size_t first,
                                             const Domain<Real>& domain) {
  LaneVectors<Real> forces;
  for (std::size_t lane = 0; lane < lanes<Real>; ++lane) {
    forces.set(lane, domain.force(particles, first + lane));
  }
  return forces.packs();
}

/// The pair forces on a vector of particles, in quanta.
template <class Real>
WARPSTEP_INLINE Vec3<Pack<Real>> pair_forces(const Particles<Real>& particles, std::size_t first,
                                             const Domain<Real>& domain) {
  const auto& wide = domain.wide_taken;
  return wide.empty() || wide.lower_bound(first) == wide.lower_bound(first + lanes<Real>)
             ? to_real<Real>(load(particles.forces, first))
             : widened_forces(particles, first, domain);
}

/// Writes the next state of a domain's particles, a vector at a time, and keeps its `Moves`.
template <class Real>
class Mover {
 public:
  WARPSTEP_INLINE Mover(System<Real>& system, const Instant<Real>& now, Domain<Real>& domain)
      : particles_(system.particles),
        now_(particles_.motion(now.step)),
        next_(particles_.motion(now.step + 1)),
        geometry_(now.geometry),
        list_metric_(system.list_metric),
        domain_(domain),
        farthest2_(0),
        outgrown_(hn::FirstN(fixed_tag<Real>, 0)),
        blown_up_(domain.unsummable) {}

  /// `stride` is what `Geometry::drift` takes.
  WARPSTEP_INLINE void move(std::size_t first, const Vec3<Pack<Real>>& velocity,
                            const Vec3<Pack<Real>>& stride) {
    prefetch(first + 8 * lanes<Real>);
    store(velocity, next_.velocities, first);
    Vec3<Pack<Real>> change = transform<true>(broadcast(geometry_.drift), stride);
    Vec3<Integers<Real>> from_anchor = load(particles_.anchors, first);
    Mask<Real> sound = hn::FirstN(real_tag<Real>, lanes<Real>);
    for (int axis = 0; axis < 3; ++axis) {
      sound = hn::And(sound, abs(change[axis]) < Pack<Real>(geometry_.max_move[axis]));
      const Integers<Real> coordinate =
          load(&now_.coordinates[axis][first]) +
          hn::ConvertTo(fixed_tag<Real>, hn::Round(change[axis].vector));
      hn::Store(coordinate, fixed_tag<Real>, &next_.coordinates[axis][first]);
      from_anchor[axis] = coordinate - from_anchor[axis];
      const Integers<Real> limit = hn::Set(fixed_tag<Real>, geometry_.max_coordinate[axis]);
      outgrown_ = hn::Or(outgrown_, hn::Or(limit < coordinate, coordinate < hn::Not(limit)));
    }
    farthest2_ =
        max(farthest2_,
            squared_length(transform<true>(broadcast(list_metric_), to_real<Real>(from_anchor))));
    blown_up_ = smallest_id(blown_up_, &particles_.ids[first], to_bits<Real>(hn::Not(sound)));
  }

  WARPSTEP_INLINE void add(std::size_t first, Pack<Real> terms, double quantum, LaneTotal& sum) {
    for (std::size_t part = 0; part < double_parts<Real>; ++part) {
      const unsigned lost =
          sum.add(Pack<double>(widen<double>(terms.vector, part)) * Pack<double>(1 / quantum));
      blown_up_ = smallest_id(blown_up_, &particles_.ids[first + part * lanes<double>], lost);
    }
  }

  /// `sums` are by `step_sum`, and only those whose bits are set in `wanted` are read.
  WARPSTEP_INLINE void finish(const LaneTotal* sums, std::uint32_t wanted) {
    Moves& moves = domain_.moves;
    moves.farthest2 = hn::GetLane(hn::MaxOfLanes(real_tag<Real>, farthest2_.vector));
    moves.outgrown = !hn::AllFalse(fixed_tag<Real>, outgrown_);
    moves.blown_up = blown_up_;
    moves.virial = domain_.virial;
    for (; wanted != 0; wanted &= wanted - 1) {
      const int sum = std::countr_zero(wanted);
      sums[sum].add_to(moves.sums[sum] = {});
    }
  }

 private:
  /// An update walks more columns at once than the processor follows by itself.
  WARPSTEP_INLINE void prefetch(std::size_t index) const {
    if (index >= domain_.particles.end) return;
    const Particles<Real>& all = particles_;
    const auto fetch = [index](const auto&... columns) __attribute__((always_inline)) {
      (__builtin_prefetch(&columns[index]), ...);
    };
    for (int axis = 0; axis < 3; ++axis) {
      fetch(all.forces[axis], all.anchors[axis], now_.coordinates[axis], now_.velocities[axis],
            next_.coordinates[axis], next_.velocities[axis]);
    }
    fetch(all.masses);
    if (!all.manners.empty()) fetch(all.noise_ids(), all.grips, all.spreads, all.manners);
    if (!all.partners[0].empty())
      fetch(all.partners[0], all.partners[1], all.bond_types[0], all.bond_types[1]);
  }

  Particles<Real>& particles_;
  const Motion<Real>& now_;
  Motion<Real>& next_;
  Geometry<Real> geometry_;
  Triangular<Real> list_metric_;
  Domain<Real>& domain_;
  Pack<Real> farthest2_;
  hn::Mask<hn::ScalableTag<Fixed<Real>>> outgrown_;
  std::uint32_t blown_up_;
};

template <class Real>
void kick_and_drift(System<Real>& system, const Instant<Real>& now, Domain<Real>& domain) {
  const Particles<Real>& particles = system.particles;
  const Kick<Real> kick = now.rule.kicks[0];
  const double quantum = system.integrator.thermostat_quantum();
  Mover<Real> mover(system, now, domain);
  LaneTotal twice_kinetic;
  for (std::size_t first = domain.particles.begin; first < domain.particles.end;
       first += lanes<Real>) {
    const Pack<Real> mass = load(&particles.masses[first]);
    Vec3<Pack<Real>> velocity = kicked(load(particles.motion(now.step).velocities, first),
                                       pair_forces(particles, first, domain), mass,
                                       {Pack<Real>(kick.damping), Pack<Real>(kick.impulse)});
    mover.move(first, velocity, velocity);
    if (now.rule.sums != 0)
      mover.add(first, mass * squared_length(velocity), quantum, twice_kinetic);
  }
  mover.finish(&twice_kinetic, now.rule.sums);
}

template <class Real>
void move_particles(System<Real>& system, const Instant<Real>& now, Domain<Real>& domain) {
  using P = Pack<Real>;
  const Particles<Real>& particles = system.particles;
  Loads<Real> loads(system, now);
  Mover<Real> mover(system, now, domain);
  std::array<LaneTotal, step_sum::count> sums;
  alignas(P) std::array<std::array<Real, lanes<Real>>, step_sum::count> terms{};
  for (std::size_t first = domain.particles.begin; first < domain.particles.end;
       first += lanes<Real>) {
    Load<P> whole = loads.on(first, pair_forces(particles, first, domain));
    Move<P> moves{as_real<P>(), as_real<P>()};
    for_each_distinct<Real>(
        &particles.manners[first], [&](Fixed<Real> bits,
                                       Mask<Real> alike) __attribute__((always_inline)) {
          const auto manner = std::bit_cast<Manner>(static_cast<std::int32_t>(bits));
          Move<P> move = respond(
              system.integrator, now.rule,
              Role<P>{load(&particles.grips[first]), load(&particles.spreads[first]), 0,
                      manner.mobile, manner.bathed, manner.bath, manner.thermostat},
              load(particles.motion(now.step).velocities, first), load(&particles.masses[first]),
              whole,
              [&](const RandomStream& stream) __attribute__((always_inline)) {
                return normal_vectors<Real>(stream, now.step, load(&particles.noise_ids()[first]));
              },
              [&](int sum, P term) __attribute__((always_inline)) {
                store(select(alike, term, load(terms[sum].data())), terms[sum].data());
              });
          for (int axis = 0; axis < 3; ++axis) {
            moves.velocity[axis] = select(alike, move.velocity[axis], moves.velocity[axis]);
            moves.displacement[axis] =
                select(alike, move.displacement[axis], moves.displacement[axis]);
          }
        });
    mover.move(first, moves.velocity, moves.displacement);
    for (std::uint32_t wanted = now.rule.sums; wanted != 0; wanted &= wanted - 1) {
      const int sum = std::countr_zero(wanted);
      mover.add(first, load(terms[sum].data()), kinetic_quantum, sums[sum]);
    }
  }
  mover.finish(sums.data(), now.rule.sums);
}
