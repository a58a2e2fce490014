/// Yukawa: u(r) = epsilon exp(-kappa r) / r.
struct Yukawa {
  static constexpr std::string_view name = "yukawa";
  static constexpr std::array parameters = {
      Parameter{.name = "epsilon", .energy = 1, .length = 1, .range = Range::any},
      Parameter{.name = "kappa", .length = -1}};

  /// Nothing in the formula marks the particles' size, so half the cutoff stands for it.
  static Scales scales(double epsilon, double kappa, double cutoff) {
    return {.length = cutoff / 2, .energy = epsilon * std::exp(-kappa * cutoff / 2) * 2 / cutoff};
  }

  static std::array<double, 2> coefficients(double epsilon, double kappa) {
    return {epsilon, kappa};
  }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real epsilon, Real kappa) {
    const Real inverse = reciprocal_sqrt(r2);
    const Real energy = epsilon * exp(-(kappa * r2 * inverse)) * inverse;
    return {.energy = energy, .force_over_r = energy * (kappa + inverse) * inverse};
  }
};
