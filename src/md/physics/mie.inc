/// Mie: u(r) = C epsilon ((sigma / r)^n - (sigma / r)^m), with the C that makes the depth epsilon.
struct Mie {
  static constexpr std::string_view name = "mie";
  static constexpr std::array parameters = {Parameter{.name = "epsilon", .energy = 1},
                                            Parameter{.name = "sigma", .length = 1},
                                            Parameter{.name = "n", .range = Range::positive},
                                            Parameter{.name = "m", .range = Range::positive}};

  static std::string_view objection(double /*epsilon*/, double /*sigma*/, double n, double m) {
    return n > m ? "" : "n, the exponent of the repulsion, must be above m";
  }

  static Scales scales(double epsilon, double sigma, double /*n*/, double /*m*/) {
    return {.length = sigma, .energy = epsilon};
  }

  static std::array<double, 4> coefficients(double epsilon, double sigma, double n, double m) {
    return {epsilon * n / (n - m) * std::pow(n / m, m / (n - m)), sigma * sigma, n, m};
  }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real strength, Real sigma2,
                                                 Exponent<Real> n, Exponent<Real> m) {
    const Real inverse2 = reciprocal(r2);
    const Real repulsion = power_of_root(sigma2 * inverse2, n);
    const Real attraction = power_of_root(sigma2 * inverse2, m);
    return {.energy = strength * (repulsion - attraction),
            .force_over_r = strength * inverse2 * fma(n.value, repulsion, -(m.value * attraction))};
  }
};
