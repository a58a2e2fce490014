// From a potential to what a pair feels: cutoff, shift and sizing, in each form of a PairTable.
// Energies lack the shift's constant, which stands apart.

/// Tags that take a potential's place: a formula or a table, and whatever the layer has.
struct Spline {};
struct AnyPotential {};

/// Calls `visit` with the potential at place `kind` of the list.
template <int place = 0, class Visit>
WARPSTEP_INLINE auto with_listed_potential(int kind, Visit&& visit) {
  if constexpr (place + 1 < std::tuple_size_v<Potentials>) {
    if (kind != place) return with_listed_potential<place + 1>(kind, visit);
  }
  return visit(std::tuple_element_t<place, Potentials>{});
}

/// The same, or with `Spline` for `spline_kind`. With it a loop can be compiled for each potential.
template <class Visit>
WARPSTEP_INLINE auto with_potential(int kind, Visit&& visit) {
  if (kind == spline_kind) return visit(Spline{});
  return with_listed_potential(kind, visit);
}

template <class... Values, std::size_t count>
std::make_index_sequence<count> coefficient_places(std::array<double, count> (*)(Values...));

template <class Potential, class Real, std::size_t... place>
WARPSTEP_INLINE PairTerm<Real> spread(Real r2, const Coefficients<Real>& coefficients,
                                      WholeNumbers whole, std::index_sequence<place...>) {
  return Potential::template evaluate<Real>(r2,
                                            Exponent<Real>{coefficients[place], whole[place]}...);
}

/// One of the list's potentials, with no cutoff or shift.
template <class Potential, class Real>
WARPSTEP_INLINE PairTerm<Real> bare_term(Potential /*potential*/, Real r2,
                                         const Coefficients<Real>& coefficients,
                                         WholeNumbers whole = {}) {
  return spread<Potential>(r2, coefficients, whole,
                           decltype(coefficient_places(&Potential::coefficients)){});
}

template <class Real, class Inside>
WARPSTEP_INLINE PairTerm<Real> only_if(Inside inside, const PairTerm<Real>& term) {
  return {select(inside, term.energy, Real{0}), select(inside, term.force_over_r, Real{0})};
}

template <class Real>
WARPSTEP_INLINE PairTerm<Real> with_force_shift(const PairTerm<Real>& term, Real r2,
                                                Real shift_over_r) {
  return {fma(shift_over_r, r2, term.energy), term.force_over_r - shift_over_r};
}

template <class Real>
WARPSTEP_INLINE PairTerm<Real> with_smooth_shift(const PairTerm<Real>& term, Real r2, Real c2,
                                                 Real c4) {
  return {fma(fma(c4, r2, c2), r2, term.energy),
          fma(Real{-2}, fma(c4 + c4, r2, c2), term.force_over_r)};
}

/// The forms `single`, `mixture` and `lennard_jones`.
template <bool force_shifted, class Real>
WARPSTEP_INLINE PairTerm<Real> truncated_pair(const Real& r2, const PairEntry<Real>& entry) {
  PairTerm<Real> term = LennardJones::evaluate(r2, entry.coefficients[0], entry.coefficients[1]);
  if constexpr (force_shifted) {
    term = with_force_shift(term, r2, entry.force_shift * reciprocal_sqrt(r2));
  }
  return only_if(r2 < entry.cutoff2, term);
}

template <class Real>
WARPSTEP_INLINE Real value_at(const Cubic<Real>& cubic, Real t) {
  const std::array<Real, 4>& c = cubic.coefficients;
  return fma(fma(fma(c[3], t, c[2]), t, c[1]), t, c[0]);
}

/// A spline's variable is r2 * scale, which is 1 where it starts; one more piece serves all that
/// lies below. `fetch(knot index)` gives a PairTerm<Cubic<Real>>, and any r2 gives a valid index.
template <class Real, class Fetch>
WARPSTEP_INLINE PairTerm<Real> spline_term(Real r2, Real scale, Real origin, int knot_bits,
                                           Real cutoff2, Fetch&& fetch) {
  const Real x = max(min(r2, cutoff2) * scale, Real{1 - 0x1p-24});
  PairTerm<Cubic<Real>> piece = fetch(knot_index(x, origin, knot_bits));
  const Real t = past_knot(x, knot_bits);
  return {value_at(piece.energy, t), value_at(piece.force_over_r, t)};
}

/// The form `spline`.
template <class Real, class Fetch>
WARPSTEP_INLINE PairTerm<Real> spline_pair(const Real& r2, const PairEntry<Real>& entry,
                                           int knot_bits, Fetch&& fetch) {
  return only_if(r2 < entry.cutoff2, spline_term(r2, entry.coefficients[0], entry.coefficients[1],
                                                 knot_bits, entry.cutoff2, fetch));
}

/// A pair as the potential sees it, once its diameter is brought to the reference.
template <class Real>
struct SizedPair {
  Real r2;
  Real force_factor;  ///< The derivative of this r2 by the true one.
};

template <class Scalar, class Real>
WARPSTEP_INLINE SizedPair<Real> sized_pair(const Layer<Scalar>& layer, Real r2, Real reference,
                                           Real diameter, Real other_diameter) {
  if (layer.sizing == Sizing::none) return {r2, Real{1}};
  const Real shrink = fma(Real{-layer.nonadditivity}, abs(diameter - other_diameter), Real{1});
  const Real own = Real{0.5} * (diameter + other_diameter) * max(shrink, Real{0});
  if (layer.sizing == Sizing::scale) {
    const Real ratio = reference * reciprocal(own);
    const Real ratio2 = ratio * ratio;
    return {r2 * ratio2, ratio2};
  }
  const Real inverse = inverse_distance(r2);
  const Real r = max(fma(r2, inverse, reference - own), Real{0});
  return {r * r, r * inverse};
}

template <class Potential, class Scalar, class Real, class Fetch>
WARPSTEP_INLINE PairTerm<Real> unshifted_term(Potential potential, const Layer<Scalar>& layer,
                                              Real r2, const LayerEntry<Real>& entry,
                                              Fetch&& fetch) {
  if constexpr (std::is_same_v<Potential, AnyPotential>) {
    return with_potential(
        layer.potential, [&](auto known) __attribute__((always_inline)) {
          return unshifted_term(known, layer, r2, entry, fetch);
        });
  } else if constexpr (std::is_same_v<Potential, Spline>) {
    return spline_term(r2, entry.coefficients[0], entry.coefficients[1], layer.knot_bits,
                       entry.cutoff2, fetch);
  } else {
    return bare_term(potential, r2, entry.coefficients, layer.whole);
  }
}

/// One layer of the form `general`, with `energy_shift` added inside the cutoff. `potential` is
/// what `with_potential` gives for the layer, or `AnyPotential`. The result has the same bits when
/// the two particles change places. The diameters are read only if the layer has a sizing.
template <class Potential, class Scalar, class Real, class Fetch>
WARPSTEP_INLINE PairTerm<Real> layer_term(Potential potential, const Layer<Scalar>& layer, Real r2,
                                          const LayerEntry<Real>& entry, Real energy_shift,
                                          Real diameter, Real other_diameter, Fetch&& fetch) {
  SizedPair<Real> pair = sized_pair(layer, r2, entry.reference, diameter, other_diameter);
  PairTerm<Real> term = unshifted_term(potential, layer, pair.r2, entry, fetch);
  if (layer.shift == Shift::force) {
    term = with_force_shift(term, pair.r2, entry.shift[0] * inverse_distance(pair.r2));
  } else if (layer.shift == Shift::smooth) {
    term = with_smooth_shift(term, pair.r2, entry.shift[0], entry.shift[1]);
  }
  return only_if(pair.r2 < entry.cutoff2,
                 PairTerm<Real>{term.energy + energy_shift, term.force_over_r * pair.force_factor});
}
