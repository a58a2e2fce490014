// The totals of a log line. They are computed in double in either precision.

/// `factor` a_i a_j, in the order of `Totals`.
WARPSTEP_INLINE std::array<Pack<double>, 6> dyad(Pack<double> factor, const Vec3<Pack<double>>& a) {
  Vec3<Pack<double>> scaled{factor * a.x, factor * a.y, factor * a.z};
  return {scaled.x * a.x, scaled.y * a.y, scaled.z * a.z,
          scaled.x * a.y, scaled.x * a.z, scaled.y * a.z};
}

/// The energy and the virial, in 64-bit lanes that are emptied before they can overflow.
class PairSums {
 public:
  /// A larger term must take the wide path.
  static constexpr double largest_term = 0x1p50;

  WARPSTEP_INLINE PairSums()
      : energy_(hn::Zero(fixed_tag<double>)), virial_{energy_, energy_, energy_,
                                                      energy_, energy_, energy_} {}

  WARPSTEP_INLINE void add(Pack<double> energy, const std::array<Pack<double>, 6>& virial,
                           Totals& totals) {
    energy_ = energy_ + to_quanta(energy);
    for (std::size_t part = 0; part < virial.size(); ++part) {
      virial_[part] = virial_[part] + to_quanta(virial[part]);
    }
    if (--room_ == 0) empty_into(totals);
  }

  WARPSTEP_INLINE void empty_into(Totals& totals) {
    totals.energy.add(sum_of_lanes(energy_));
    for (std::size_t part = 0; part < virial_.size(); ++part) {
      totals.virial[part].add(sum_of_lanes(virial_[part]));
    }
    *this = {};
  }

 private:
  Integers<double> energy_;
  std::array<Integers<double>, 6> virial_;
  int room_ = static_cast<int>(0x1p62 / largest_term) / lanes<double>;
};

/// The wide path. Returns the lanes that are past summing, as bits.
HWY_NOINLINE unsigned add_large_pairs(Pack<double> energy, Pack<double> force_over_r,
                                      Vec3<Pack<double>> separation, Totals& totals) {
  const std::array<Pack<double>, 6> virial = dyad(force_over_r, separation);
  unsigned lost = 0;
  for (std::size_t part = 0; part <= virial.size(); ++part) {
    const bool is_energy = part == virial.size();
    LaneTotal sum;
    lost |= sum.add(is_energy ? energy : virial[part]);
    sum.add_to(is_energy ? totals.energy : totals.virial[part]);
  }
  return lost;
}

/// Some of a domain's near pairs, in double.
struct WidePairs {
  static constexpr std::size_t most = 256;

  template <class Real>
  WARPSTEP_INLINE void take(const NearPairs<Real>& near, IndexRange range,
                            const Triangular<Pack<double>>& metric) {
    for (std::size_t first = range.begin; first < range.end; first += lanes<Real>) {
      Vec3<Integers<Real>> difference = load(near.differences, first);
      for (std::size_t part = 0; part < double_parts<Real>; ++part) {
        const std::size_t place = first - range.begin + part * lanes<double>;
        Vec3<Pack<double>> separation = transform<true>(
            metric, Vec3<Pack<double>>{Pack<double>(widen<double>(difference.x, part)),
                                       Pack<double>(widen<double>(difference.y, part)),
                                       Pack<double>(widen<double>(difference.z, part))});
        for (int axis = 0; axis < 3; ++axis) store(separation[axis], &separations[axis][place]);
        store(squared_length(separation), &r2[place]);
        hn::Store(widen<std::int64_t>(load(&near.places[first]), part), fixed_tag<double>,
                  &places[place]);
        for (std::size_t end = 0; end < 2; ++end) {
          store(Pack<double>(widen<double>(load(&near.diameters[end][first]).vector, part)),
                &diameters[end][place]);
        }
      }
    }
  }

  template <class T>
  using Array = std::array<T, most>;
  alignas(64) Vec3<Array<double>> separations;
  alignas(64) Array<double> r2, force_over_r, energy;
  alignas(64) Array<std::int64_t> places;
  alignas(64) std::array<Array<double>, 2> diameters;
};

template <class Real>
void measure_pairs(const System<Real>& system, const Instant<Real>& now,
                   const Triangular<double>& metric, Domain<Real>& domain,
                   Measurement& measurement) {
  const NearPairs<Real>& near = domain.near;
  const Pack<double> per_quantum(1 / energy_quantum(system.force_exponent));
  PairSums sums;
  WidePairs wide;
  for (std::size_t row = 0; row < domain.rows(); row = near.rows.end) {
    find_near_pairs<Real, true>(system, now, row, domain);
    for (std::size_t start = 0; start < near.size; start += WidePairs::most) {
      const std::size_t size = std::min(near.size - start, WidePairs::most);
      wide.take(near, {start, start + size}, broadcast(metric));
      sum_layers<double, true>(system.rules->for_energies.pairs, system.rules->typed,
                               {size,
                                wide.r2.data(),
                                wide.places.data(),
                                {wide.diameters[0].data(), wide.diameters[1].data()},
                                wide.force_over_r.data(),
                                wide.energy.data()});

      for (std::size_t first = 0; first < size; first += lanes<double>) {
        const Mask<double> real =
            hn::FirstN(real_tag<double>, std::min(size - first, lanes<double>));
        const Pack<double> energy =
            select(real, load(&wide.energy[first]) * per_quantum, Pack<double>(0));
        const Pack<double> force_over_r =
            select(real, load(&wide.force_over_r[first]) * per_quantum, Pack<double>(0));
        Vec3<Pack<double>> separation{load(&wide.separations.x[first]),
                                      load(&wide.separations.y[first]),
                                      load(&wide.separations.z[first])};
        const Pack<double> bound = fma(abs(force_over_r), load(&wide.r2[first]), abs(energy));
        if (hn::AllTrue(real_tag<double>, bound < Pack<double>(PairSums::largest_term)))
            [[likely]] {
          sums.add(energy, dyad(force_over_r, separation), measurement.totals);
          continue;
        }
        unsigned lost = add_large_pairs(energy, force_over_r, separation, measurement.totals);
        for (; lost != 0; lost &= lost - 1) {
          for (const Column<Fixed<Real>>& indices : near.indices) {
            const std::uint32_t id =
                system.particles.id(indices[start + first + std::countr_zero(lost)]);
            measurement.overlapping = std::min(measurement.overlapping, id);
          }
        }
      }
    }
  }
  sums.empty_into(measurement.totals);
}

template <class Real>
void measure_motion(const Particles<Real>& particles, const Columns<Real>& velocities,
                    IndexRange range, Measurement& measurement) {
  std::array<LaneTotal, 6> sums;
  for (std::size_t first = range.begin; first < range.end; first += lanes<Real>) {
    const Vec3<Pack<Real>> velocity = load(velocities, first);
    for (std::size_t part = 0; part < double_parts<Real>; ++part) {
      const Pack<double> mass(widen<double>(load(&particles.masses[first]).vector, part));
      const std::array<Pack<double>, 6> terms =
          dyad(mass * Pack<double>(1 / kinetic_quantum),
               {Pack<double>(widen<double>(velocity.x.vector, part)),
                Pack<double>(widen<double>(velocity.y.vector, part)),
                Pack<double>(widen<double>(velocity.z.vector, part))});
      unsigned lost = 0;
      for (std::size_t term = 0; term < terms.size(); ++term) lost |= sums[term].add(terms[term]);
      measurement.overlapping =
          smallest_id(measurement.overlapping, &particles.ids[first + part * lanes<double>], lost);
    }
  }
  for (std::size_t term = 0; term < sums.size(); ++term) {
    sums[term].add_to(measurement.totals.kinetic[term]);
  }
}
