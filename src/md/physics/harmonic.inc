/// Harmonic spheres: u(r) = epsilon / 2 (1 - r / sigma)^2, as in O'Hern, Silbert, Liu and Nagel,
/// Phys. Rev. E 68, 011306 (2003).
struct Harmonic {
  static constexpr std::string_view name = "harmonic";
  static constexpr std::array parameters = {Parameter{.name = "epsilon", .energy = 1},
                                            Parameter{.name = "sigma", .length = 1}};

  static double cutoff(double /*epsilon*/, double sigma) { return sigma; }

  static Scales scales(double epsilon, double sigma) {
    return {.length = sigma, .energy = epsilon};
  }

  static std::array<double, 2> coefficients(double epsilon, double sigma) {
    return {epsilon, 1 / sigma};
  }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real epsilon, Real inverse_sigma) {
    const Real inverse = inverse_distance(r2);
    const Real overlap = fma(-(r2 * inverse), inverse_sigma, Real{1});
    return {.energy = Real{0.5} * epsilon * overlap * overlap,
            .force_over_r = epsilon * inverse_sigma * overlap * inverse};
  }
};
