/// The soft cosine that pushes overlapping particles apart: u(r) = epsilon (1 + cos(pi r / sigma)).
struct SoftCosine {
  static constexpr std::string_view name = "soft";
  static constexpr std::array parameters = {Parameter{.name = "epsilon", .energy = 1},
                                            Parameter{.name = "sigma", .length = 1}};

  static double cutoff(double /*epsilon*/, double sigma) { return sigma; }

  static Scales scales(double epsilon, double sigma) {
    return {.length = sigma, .energy = epsilon};
  }

  static std::array<double, 2> coefficients(double epsilon, double sigma) {
    return {epsilon, std::numbers::pi / sigma};
  }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real epsilon, Real wavenumber) {
    const Real inverse = inverse_distance(r2);
    const Real phase = wavenumber * r2 * inverse;
    return {.energy = fma(epsilon, cos(phase), epsilon),
            .force_over_r = epsilon * wavenumber * sin(phase) * inverse};
  }
};
