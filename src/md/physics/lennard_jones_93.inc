/// Lennard-Jones integrated over a half space, for walls:
/// u(r) = epsilon (2/15 (sigma / r)^9 - (sigma / r)^3).
struct LennardJones93 {
  static constexpr std::string_view name = "lj93";
  static constexpr std::array parameters = {Parameter{.name = "epsilon", .energy = 1},
                                            Parameter{.name = "sigma", .length = 1}};

  static Scales scales(double epsilon, double sigma) {
    return {.length = sigma, .energy = epsilon};
  }

  static std::array<double, 2> coefficients(double epsilon, double sigma) {
    return {epsilon, sigma * sigma * sigma};
  }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real epsilon, Real sigma3) {
    const Real inverse = reciprocal_sqrt(r2);
    const Real inverse2 = inverse * inverse;
    const Real ratio3 = sigma3 * inverse2 * inverse;
    const Real ratio6 = ratio3 * ratio3;
    return {.energy = epsilon * ratio3 * fma(Real{2.0 / 15}, ratio6, Real{-1}),
            .force_over_r = epsilon * ratio3 * inverse2 * fma(Real{1.2}, ratio6, Real{-3})};
  }
};
