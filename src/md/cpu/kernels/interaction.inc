// The pair table and the metric, applied to a vector of pairs.

template <class Real, PairForm form>
class Interaction {
 public:
  WARPSTEP_INLINE Interaction(const PairColumns<Real>& pairs, const Triangular<Real>& metric)
      : metric_(broadcast(metric)),
        first_{{head(pairs.coefficients[0]), head(pairs.coefficients[1])},
               head(pairs.cutoff2),
               head(pairs.force_shift)},
        first_energy_shift_(head(pairs.energy_shift)),
        pairs_(&pairs),
        layer_size_(static_cast<std::size_t>(pairs.types) * pairs.types),
        layers_(pairs.layers),
        shifts_force_(pairs.shifts_force),
        in_vectors_(layer_size_ <= lanes<Real>) {}

  /// Gathering for every tile triples its cost, and the entries that one row needs may fit a vector
  /// when the whole table does not. Returns what then stands for `Row::table_rows`.
  WARPSTEP_INLINE Integers<Real> narrow_to(Integers<Real> table_rows) {
    if (form == PairForm::single || in_vectors_ || layers_ > 1 ||
        layer_size_ > cluster_size<Real> * cluster_size<Real>) {
      return table_rows;
    }
    const Integers<Real> places = table_rows + cluster_indices<Real>(0);
    first_ = gather_entries(0, places);
    first_energy_shift_ = gather(pairs_->energy_shift.data(), places);
    in_vectors_ = true;
    return hn::Iota(fixed_tag<Real>, 0) - cluster_indices<Real>(0);
  }

  [[nodiscard]] WARPSTEP_INLINE Vec3<Pack<Real>> separation(
      const Vec3<Pack<Real>>& difference) const {
    return transform<general>(metric_, difference);
  }

  /// `places` are the lanes' places in a layer of the table.
  [[nodiscard]] WARPSTEP_INLINE PairTerm<Pack<Real>> evaluate(Pack<Real> r2,
                                                              Integers<Real> places) const {
    if constexpr (form == PairForm::single) {
      return evaluate(r2, first_, first_energy_shift_);
    } else {
      PairTerm<Pack<Real>> sum =
          in_vectors_ ? evaluate(r2, pick_entries(places), pick(first_energy_shift_, places))
                      : evaluate_gathered(r2, places, 0);
      for (std::size_t layer = 1; general && layer < layers_; ++layer) {
        PairTerm<Pack<Real>> term = evaluate_gathered(r2, places, layer * layer_size_);
        sum = {sum.energy + term.energy, sum.force_over_r + term.force_over_r};
      }
      return sum;
    }
  }

 private:
  static constexpr bool general = form == PairForm::general;

  /// The one entry in every lane, or the first entries, which are all of a small table.
  WARPSTEP_INLINE static Pack<Real> head(const Column<Real>& column) {
    return form == PairForm::single ? Pack<Real>(column[0]) : load(column.data());
  }

  [[nodiscard]] WARPSTEP_INLINE PairTerm<Pack<Real>> evaluate(Pack<Real> r2,
                                                              const PairEntry<Pack<Real>>& entry,
                                                              Pack<Real> energy_shift) const {
    // The shift takes a square root, which a box that is merely tilted need not pay for.
    PairTerm<Pack<Real>> term = general && shifts_force_ ? truncated_pair<true>(r2, entry)
                                                         : truncated_pair<false>(r2, entry);
    return {term.energy + select(r2 < entry.cutoff2, energy_shift, Pack<Real>(0)),
            term.force_over_r};
  }

  [[nodiscard]] WARPSTEP_INLINE PairEntry<Pack<Real>> pick_entries(Integers<Real> places) const {
    return {{pick(first_.coefficients[0], places), pick(first_.coefficients[1], places)},
            pick(first_.cutoff2, places),
            pick(first_.force_shift, places)};
  }

  [[nodiscard]] WARPSTEP_INLINE PairEntry<Pack<Real>> gather_entries(std::size_t start,
                                                                     Integers<Real> places) const {
    return {{gather(&pairs_->coefficients[0][start], places),
             gather(&pairs_->coefficients[1][start], places)},
            gather(&pairs_->cutoff2[start], places),
            gather(&pairs_->force_shift[start], places)};
  }

  [[nodiscard]] WARPSTEP_INLINE PairTerm<Pack<Real>> evaluate_gathered(Pack<Real> r2,
                                                                       Integers<Real> places,
                                                                       std::size_t start) const {
    return evaluate(r2, gather_entries(start, places),
                    gather(&pairs_->energy_shift[start], places));
  }

  Triangular<Pack<Real>> metric_;
  PairEntry<Pack<Real>> first_;
  Pack<Real> first_energy_shift_;
  const PairColumns<Real>* pairs_;
  std::size_t layer_size_, layers_;
  bool shifts_force_;
  bool in_vectors_;  ///< Whether `first_` holds all of the first layer that is needed.
};
