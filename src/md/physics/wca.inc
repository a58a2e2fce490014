/// Lennard-Jones up to its minimum, raised by epsilon: Weeks, Chandler and Andersen, J. Chem. Phys.
/// 54, 5237 (1971). A PairTable stores it as Lennard-Jones and a constant.
struct Wca : LennardJones {
  static constexpr std::string_view name = "wca";

  static double cutoff(double /*epsilon*/, double sigma) { return std::pow(2.0, 1.0 / 6) * sigma; }

  static std::array<double, 3> coefficients(double epsilon, double sigma) {
    const auto [repulsion, attraction] = LennardJones::coefficients(epsilon, sigma);
    return {repulsion, attraction, epsilon};
  }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real repulsion, Real attraction,
                                                 Real epsilon) {
    PairTerm<Real> term = LennardJones::evaluate(r2, repulsion, attraction);
    return {.energy = term.energy + epsilon, .force_over_r = term.force_over_r};
  }
};
