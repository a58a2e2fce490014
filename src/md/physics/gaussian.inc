/// The Gaussian core: u(r) = epsilon exp(-(r / sigma)^2). Stillinger, J. Chem. Phys. 65, 3968
/// (1976).
struct Gaussian {
  static constexpr std::string_view name = "gaussian";
  static constexpr std::array parameters = {
      Parameter{.name = "epsilon", .energy = 1, .range = Range::any},
      Parameter{.name = "sigma", .length = 1}};

  static Scales scales(double epsilon, double sigma) {
    return {.length = sigma, .energy = epsilon};
  }

  static std::array<double, 2> coefficients(double epsilon, double sigma) {
    return {epsilon, 1 / (sigma * sigma)};
  }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real epsilon, Real inverse_sigma2) {
    const Real energy = epsilon * exp(-(r2 * inverse_sigma2));
    return {.energy = energy, .force_over_r = Real{2} * inverse_sigma2 * energy};
  }
};
