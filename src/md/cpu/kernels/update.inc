// The kick and the drift.

/// Joins the wide part of some forces to their narrow part.
template <class Real>
HWY_NOINLINE Vec3<Pack<Real>> widened_forces(const Particles<Real>& particles, std::size_t first,
                                             const Domain<Real>& domain) {
  Vec3<Pack<Real>> forces = to_real<Real>(load(particles.forces, first));
  const auto end = domain.wide_taken.lower_bound(first + lanes<Real>);
  for (auto wide = domain.wide_taken.lower_bound(first); wide != end; ++wide) {
    for (int axis = 0; axis < 3; ++axis) {
      ForceSum sum = wide->second[axis];
      sum.add(std::int64_t{particles.forces[axis][wide->first]});
      auto values = unpack(forces[axis]);
      values[wide->first - first] = static_cast<Real>(sum.value());
      forces[axis].vector = hn::LoadU(real_tag<Real>, values.data());
    }
  }
  return forces;
}

template <class Real>
WARPSTEP_INLINE Vec3<Pack<Real>> kicked_velocities(const Particles<Real>& particles,
                                                   std::int64_t step, std::size_t first,
                                                   const Kick<Real>& kick,
                                                   const Domain<Real>& domain) {
  Vec3<Pack<Real>> forces = domain.wide_taken.empty() ? to_real<Real>(load(particles.forces, first))
                                                      : widened_forces(particles, first, domain);
  return kicked(load(particles.motion(step).velocities, first), forces,
                load(&particles.masses[first]),
                {Pack<Real>(kick.damping), Pack<Real>(kick.impulse)});
}

template <class Real>
void kick_only(System<Real>& system, std::int64_t step, const Kick<Real>& kick,
               const Domain<Real>& domain) {
  for (std::size_t first = domain.particles.begin; first < domain.particles.end;
       first += lanes<Real>) {
    store(kicked_velocities(system.particles, step, first, kick, domain),
          system.particles.motion(step + 1).velocities, first);
  }
}

template <class Real>
Moves update(System<Real>& system, std::int64_t step, const Kick<Real>& kick,
             double thermostat_quantum, const Domain<Real>& domain) {
  Particles<Real>& particles = system.particles;
  const Geometry<Real> geometry = system.geometry;
  const Triangular<Pack<Real>> drift = broadcast(geometry.drift);
  const Triangular<Pack<Real>> metric = broadcast(geometry.metric);
  const Motion<Real>& now = particles.motion(step);
  Motion<Real>& next = particles.motion(step + 1);

  Moves moves{.blown_up = domain.unsummable};
  LaneTotal twice_kinetic;
  Pack<Real> farthest2(0);
  auto outgrown = hn::FirstN(fixed_tag<Real>, 0);
  for (std::size_t first = domain.particles.begin; first < domain.particles.end;
       first += lanes<Real>) {
    Vec3<Pack<Real>> velocity = kicked_velocities(particles, step, first, kick, domain);
    store(velocity, next.velocities, first);

    Vec3<Pack<Real>> move = transform<true>(drift, velocity);
    Vec3<Integers<Real>> from_anchor = load(particles.anchors, first);
    Mask<Real> sound = hn::FirstN(real_tag<Real>, lanes<Real>);
    for (int axis = 0; axis < 3; ++axis) {
      sound = hn::And(sound, abs(move[axis]) < Pack<Real>(geometry.max_move[axis]));
      const Integers<Real> coordinate =
          load(&now.coordinates[axis][first]) +
          hn::ConvertTo(fixed_tag<Real>, hn::Round(move[axis].vector));
      hn::Store(coordinate, fixed_tag<Real>, &next.coordinates[axis][first]);
      from_anchor[axis] = coordinate - from_anchor[axis];
      const Integers<Real> limit = hn::Set(fixed_tag<Real>, geometry.max_coordinate[axis]);
      outgrown = hn::Or(outgrown, hn::Or(limit < coordinate, coordinate < hn::Not(limit)));
    }
    farthest2 = max(farthest2, squared_length(transform<true>(metric, to_real<Real>(from_anchor))));
    moves.blown_up =
        smallest_id(moves.blown_up, &particles.ids[first], to_bits<Real>(hn::Not(sound)));

    if (thermostat_quantum == 0) continue;
    const Pack<Real> terms = load(&particles.masses[first]) * squared_length(velocity);
    for (std::size_t part = 0; part < double_parts<Real>; ++part) {
      const unsigned lost = twice_kinetic.add(Pack<double>(widen<double>(terms.vector, part)) *
                                              Pack<double>(1 / thermostat_quantum));
      moves.blown_up =
          smallest_id(moves.blown_up, &particles.ids[first + part * lanes<double>], lost);
    }
  }
  twice_kinetic.add_to(moves.twice_kinetic);
  moves.farthest2 = hn::GetLane(hn::MaxOfLanes(real_tag<Real>, farthest2.vector));
  moves.outgrown = !hn::AllFalse(fixed_tag<Real>, outgrown);
  return moves;
}
