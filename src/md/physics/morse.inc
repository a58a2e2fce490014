/// Morse: u(r) = D0 (exp(-2 alpha (r - r0)) - 2 exp(-alpha (r - r0))).
struct Morse {
  static constexpr std::string_view name = "morse";
  static constexpr std::array parameters = {
      Parameter{.name = "D0", .energy = 1},
      Parameter{.name = "alpha", .length = -1, .range = Range::positive},
      Parameter{.name = "r0", .length = 1}};

  static Scales scales(double depth, double alpha, double r0) {
    return {.length = std::max(r0, 1 / alpha), .energy = depth};
  }

  static std::array<double, 3> coefficients(double depth, double alpha, double r0) {
    return {depth, alpha, r0};
  }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real depth, Real alpha, Real r0) {
    const Real inverse = inverse_distance(r2);
    const Real decay = exp(alpha * fma(-r2, inverse, r0));
    return {.energy = depth * decay * (decay - Real{2}),
            .force_over_r = Real{2} * alpha * depth * decay * (decay - Real{1}) * inverse};
  }
};
