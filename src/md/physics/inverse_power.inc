/// Inverse power law: u(r) = epsilon (sigma / r)^n.
struct InversePower {
  static constexpr std::string_view name = "ipl";
  static constexpr std::array parameters = {Parameter{.name = "epsilon", .energy = 1},
                                            Parameter{.name = "sigma", .length = 1},
                                            Parameter{.name = "n", .range = Range::positive}};

  static Scales scales(double epsilon, double sigma, double /*n*/) {
    return {.length = sigma, .energy = epsilon};
  }

  static std::array<double, 3> coefficients(double epsilon, double sigma, double n) {
    return {epsilon, sigma * sigma, n};
  }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real epsilon, Real sigma2,
                                                 Exponent<Real> n) {
    const Real inverse2 = reciprocal(r2);
    const Real energy = epsilon * power_of_root(sigma2 * inverse2, n);
    return {.energy = energy, .force_over_r = n.value * inverse2 * energy};
  }
};
