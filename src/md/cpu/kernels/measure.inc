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

template <class Real, PairForm form>
void measure_pairs(const System<Real>& system, std::int64_t step, const Domain<Real>& domain,
                   Measurement& measurement) {
  const Interaction<double, form> interaction(system.energy_pairs, system.double_metric);
  PairSums sums;
  for (std::size_t number = 0; number + 1 < domain.row_starts.size(); ++number) {
    const Row<Real> row(system.particles, step, domain.particles.begin + number * row_size<Real>);
    const Integers<Real> table_rows = row.table_rows(system.energy_pairs.types);
    for (const Tile& tile : domain.row(number)) {
      Vec3<Integers<Real>> difference = row.difference(tile.cluster);
      const Integers<Real> places = table_rows + row.table_columns(tile.cluster);
      const Integers<Real> counted = row.counted(tile.cluster);
#pragma GCC unroll 2
      for (std::size_t part = 0; part < double_parts<Real>; ++part) {
        Vec3<Pack<double>> separation =
            interaction.separation({Pack<double>(widen<double>(difference.x, part)),
                                    Pack<double>(widen<double>(difference.y, part)),
                                    Pack<double>(widen<double>(difference.z, part))});
        const Pack<double> r2 = squared_length(separation);
        auto term = interaction.evaluate(r2, widen<std::int64_t>(places, part));
        const Integers<double> counts = widen<std::int64_t>(counted, part);
        const Pack<double> energy = masked(counts, term.energy);
        const Pack<double> force_over_r = masked(counts, term.force_over_r);

        const Pack<double> bound = fma(abs(force_over_r), r2, abs(energy));
        if (hn::AllTrue(real_tag<double>, bound < Pack<double>(PairSums::largest_term)))
            [[likely]] {
          sums.add(energy, dyad(force_over_r, separation), measurement.totals);
          continue;
        }
        unsigned lost = add_large_pairs(energy, force_over_r, separation, measurement.totals);
        for (; lost != 0; lost &= lost - 1) {
          const std::size_t lane = part * lanes<double> + std::countr_zero(lost);
          for (const std::size_t index : row.pair_in(lane, tile.cluster)) {
            measurement.overlapping =
                std::min(measurement.overlapping, system.particles.ids[index]);
          }
        }
      }
    }
  }
  sums.empty_into(measurement.totals);
}

template <class Real>
void measure_motion(const Particles<Real>& particles, const Columns<Real>& velocities, Range range,
                    Measurement& measurement) {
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
