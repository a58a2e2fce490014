// The layers of a table, each in a loop that is compiled for its potential.

/// A vector whose blocks of 16 bytes come from `base` plus every `stride`th of the `offsets`.
template <std::size_t stride, class Tag, class Real>
WARPSTEP_INLINE hn::Vec<Tag> load_blocks(Tag tag, const Real* base, const Fixed<Real>* offsets) {
  if constexpr (hn::MaxLanes(Tag()) == stride) {
    return hn::Load(tag, base + *offsets);
  } else {
    constexpr hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks<stride>(half, base, offsets + hn::MaxLanes(half)),
                       load_blocks<stride>(half, base, offsets));
  }
}

/// The four numbers at `base` plus each lane's offset. Loading them together and transposing takes
/// half the time of four gathers.
template <class Real>
WARPSTEP_INLINE std::array<Pack<Real>, 4> load_fours(const Real* base, const Fixed<Real>* offsets) {
  constexpr auto tag = real_tag<Real>;
  using P = Pack<Real>;
  if constexpr (std::is_same_v<Real, float>) {
    const auto a = load_blocks<4>(tag, base, offsets), b = load_blocks<4>(tag, base, offsets + 1);
    const auto c = load_blocks<4>(tag, base, offsets + 2),
               d = load_blocks<4>(tag, base, offsets + 3);
    const auto ac = hn::InterleaveLower(tag, a, c), bd = hn::InterleaveLower(tag, b, d);
    const auto upper_ac = hn::InterleaveUpper(tag, a, c), upper_bd = hn::InterleaveUpper(tag, b, d);
    return {P(hn::InterleaveLower(tag, ac, bd)), P(hn::InterleaveUpper(tag, ac, bd)),
            P(hn::InterleaveLower(tag, upper_ac, upper_bd)),
            P(hn::InterleaveUpper(tag, upper_ac, upper_bd))};
  } else {
    const auto a = load_blocks<2>(tag, base, offsets), b = load_blocks<2>(tag, base, offsets + 1);
    const auto upper_a = load_blocks<2>(tag, base + 2, offsets);
    const auto upper_b = load_blocks<2>(tag, base + 2, offsets + 1);
    return {P(hn::InterleaveLower(tag, a, b)), P(hn::InterleaveUpper(tag, a, b)),
            P(hn::InterleaveLower(tag, upper_a, upper_b)),
            P(hn::InterleaveUpper(tag, upper_a, upper_b))};
  }
}

/// For each lane, where its element of an array of `Element` starts, counted in `Real`.
template <class Real, class Element>
struct Offsets {
  WARPSTEP_INLINE explicit Offsets(Integers<Real> places) {
    constexpr int shift = std::countr_zero(sizeof(Element) / sizeof(Real));
    hn::Store(hn::ShiftLeft<shift>(places), fixed_tag<Real>, values.data());
    // Reading them back from memory spares the shuffle unit, which the transposes keep busy.
    asm("" : "+m"(values));
  }

  alignas(Integers<Real>) std::array<Fixed<Real>, lanes<Real>> values;
};

/// The `fetch` of a vector.
template <class Real, bool with_energy>
struct FetchPieces {
  WARPSTEP_INLINE PairTerm<Cubic<Pack<Real>>> operator()(Integers<Real> knots) const {
    const Offsets<Real, Cubic<Real>> offsets(knots);
    const Pack<Real> zero(0);
    return {
        {with_energy ? load_fours(table.energy_pieces->coefficients.data(), offsets.values.data())
                     : std::array{zero, zero, zero, zero}},
        {load_fours(table.force_pieces->coefficients.data(), offsets.values.data())}};
  }

  const PairView<Real>& table;
};

/// For a vector of pairs: the fields of a `LayerEntry` in order, and the energy shift.
template <class Real>
struct alignas(Integers<Real>) EntryLanes {
  static constexpr std::size_t energy_shift = 8;

  [[nodiscard]] WARPSTEP_INLINE Pack<Real> field(std::size_t number) const {
    return load(fields[number].data());
  }
  [[nodiscard]] WARPSTEP_INLINE LayerEntry<Pack<Real>> entry() const {
    return {{field(0), field(1), field(2), field(3)}, field(4), {field(5), field(6)}, field(7)};
  }

  template <bool with_energy>
  WARPSTEP_INLINE void load_from(const PairView<Real>& table, std::size_t start,
                                 Integers<Real> places) {
    const Offsets<Real, LayerEntry<Real>> offsets(places);
    for (std::size_t half = 0; half < 8; half += 4) {
      std::array<Pack<Real>, 4> four = load_fours(
          reinterpret_cast<const Real*>(table.entries + start) + half, offsets.values.data());
      for (std::size_t number = 0; number < 4; ++number) {
        store(four[number], fields[half + number].data());
      }
    }
    if (with_energy)
      store(gather(table.energy_shifts + start, places), fields[energy_shift].data());
  }

  /// From a layer that fits one vector.
  template <bool with_energy>
  WARPSTEP_INLINE void pick_from(const EntryLanes& layer, Integers<Real> places) {
    for (std::size_t number = 0; number < energy_shift + (with_energy ? 1 : 0); ++number) {
      store(pick(layer.field(number), places), fields[number].data());
    }
  }

  std::array<std::array<Real, lanes<Real>>, energy_shift + 1> fields;
};

/// Adds a layer to some of the pairs. Each vector of them has its own `entries` if `typed`.
template <class Real, bool with_energy, class Potential>
HWY_NOINLINE void add_layer(Potential potential, const PairView<Real>& table, Layer<Real> layer,
                            const EntryLanes<Real>* entries, bool typed, PairArrays<Real> pairs,
                            IndexRange range) {
  for (std::size_t first = range.begin; first < range.end; first += lanes<Real>) {
    PairTerm<Pack<Real>> term =
        layer_term(potential, layer, load(pairs.r2 + first), entries->entry(),
                   with_energy ? entries->field(EntryLanes<Real>::energy_shift) : Pack<Real>(0),
                   load(pairs.diameters[0] + first), load(pairs.diameters[1] + first),
                   FetchPieces<Real, with_energy>{table});
    store(load(pairs.force_over_r + first) + term.force_over_r, pairs.force_over_r + first);
    if (with_energy) store(load(pairs.energy + first) + term.energy, pairs.energy + first);
    entries += typed ? 1 : 0;
  }
}

template <class Real, bool with_energy>
void sum_layers(const PairView<Real>& table, bool typed, const PairArrays<Real>& pairs) {
  std::fill_n(pairs.force_over_r, round_up(pairs.size, lanes<Real>), 0);
  if (with_energy) std::fill_n(pairs.energy, round_up(pairs.size, lanes<Real>), 0);
  const auto layer_size = static_cast<std::size_t>(table.types) * table.types;
  const bool fits = !typed || layer_size <= lanes<Real>;
  const Integers<Real> last = hn::Set(fixed_tag<Real>, typed ? layer_size - 1 : 0);

  EntryLanes<Real> whole_layer;
  std::array<EntryLanes<Real>, 8> entries;
  const std::size_t most = typed ? entries.size() * lanes<Real> : pairs.size;
  for (std::size_t number = 0; number < static_cast<std::size_t>(table.layer_count); ++number) {
    const std::size_t start = number * layer_size;
    if (fits) {
      whole_layer.template load_from<with_energy>(table, start,
                                                  hn::Min(hn::Iota(fixed_tag<Real>, 0), last));
    }
    for (std::size_t begin = 0; begin < pairs.size; begin += most) {
      const IndexRange range{begin, std::min(begin + most, pairs.size)};
      for (std::size_t first = range.begin; typed && first < range.end; first += lanes<Real>) {
        EntryLanes<Real>& entry = entries[(first - begin) / lanes<Real>];
        if (fits) {
          entry.template pick_from<with_energy>(whole_layer, load(pairs.places + first));
        } else {
          entry.template load_from<with_energy>(table, start, load(pairs.places + first));
        }
      }
      with_potential(table.layers[number].potential, [&](auto potential) {
        add_layer<Real, with_energy>(potential, table, table.layers[number],
                                     typed ? entries.data() : &whole_layer, typed, pairs, range);
      });
    }
  }
}
