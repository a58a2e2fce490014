/// Lennard-Jones: u(r) = 4 epsilon ((sigma / r)^12 - (sigma / r)^6).
struct LennardJones {
  static constexpr std::string_view name = "lj";
  static constexpr std::array parameters = {Parameter{.name = "epsilon", .energy = 1},
                                            Parameter{.name = "sigma", .length = 1}};

  static Scales scales(double epsilon, double sigma) {
    return {.length = sigma, .energy = epsilon};
  }

  /// The potential is linear in these, which lets the engines fold the quantum in.
  static std::array<double, 2> coefficients(double epsilon, double sigma) {
    const double sigma6 = sigma * sigma * sigma * sigma * sigma * sigma;
    return {48 * epsilon * sigma6 * sigma6, 24 * epsilon * sigma6};
  }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real repulsion, Real attraction) {
    const Real inverse2 = reciprocal(r2);
    const Real inverse4 = inverse2 * inverse2;
    const Real inverse6 = inverse4 * inverse2;
    return {.energy = inverse6 * fma(repulsion * inverse6, Real{0.5}, -attraction) * Real{1.0 / 6},
            .force_over_r = inverse4 * inverse4 * fma(repulsion, inverse6, -attraction)};
  }
};
