#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>
#include <string_view>

#include "core/portable.hpp"
#include "core/scalar_math.hpp"
#include "md/terms.hpp"

/// The potentials of bonds, angles and dihedrals. To add one, write its struct and put it in its
/// list at the end of this file. `coefficients` works out, from the parameters in internal units,
/// what `evaluate` needs; without it, `evaluate` gets the parameters.
namespace warpstep::md {

namespace link_parameter {

inline constexpr Parameter stiffness{.name = "k", .energy = 1, .length = -2};
inline constexpr Parameter limit{.name = "r0", .length = 1, .range = Range::positive};
inline constexpr Parameter strength{.name = "k", .energy = 1};
inline constexpr Parameter rest_angle{.name = "theta0"};

constexpr Parameter signed_energy(std::string_view name, std::optional<double> fallback = {}) {
  return {.name = name, .energy = 1, .range = Range::any, .fallback = fallback};
}

}  // namespace link_parameter

template <class Real>
struct Angle {
  Real cos, sin;
};

template <class Real>
WARPSTEP_INLINE Angle<Real> turned(Angle<Real> a, Angle<Real> by) {
  return {a.cos * by.cos - a.sin * by.sin, a.sin * by.cos + a.cos * by.sin};
}

template <class Real>
struct AngleTerm {
  Real energy;
  Real slope;  ///< The derivative of the energy by the angle.
};

/// u = k (r - r0)^2 / 2.
struct HarmonicBond {
  static constexpr std::string_view name = "harmonic";
  static constexpr std::array parameters = {link_parameter::stiffness,
                                            Parameter{.name = "r0", .length = 1}};

  static Scales scales(double k, double r0) { return {.length = r0, .energy = k * r0 * r0}; }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real k, Real r0) {
    const Real inverse = r2 > std::numeric_limits<Real>::min() ? scalar::reciprocal_sqrt(r2) : 0;
    const Real stretch = r2 * inverse - r0;
    return {.energy = k * stretch * stretch / 2, .force_over_r = -k * stretch * inverse};
  }
};

/// u = -k r0^2 ln(1 - (r / r0)^2) / 2. Warner, Ind. Eng. Chem. Fundam. 11, 379 (1972).
struct Fene {
  static constexpr std::string_view name = "fene";
  static constexpr std::array parameters = {link_parameter::stiffness, link_parameter::limit};

  static Scales scales(double k, double r0) { return {.length = r0, .energy = k * r0 * r0}; }
  static std::array<double, 2> coefficients(double k, double r0) { return {k, 1 / (r0 * r0)}; }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real k, Real inverse_limit2) {
    const Real left = 1 - r2 * inverse_limit2;
    const Real slack = left > 0 ? left : std::numeric_limits<Real>::quiet_NaN();
    return {.energy = -k * std::log(slack) / (2 * inverse_limit2),
            .force_over_r = -k * scalar::reciprocal(slack)};
  }
};

/// FENE, plus the repulsive part of Lennard-Jones. Kremer and Grest, JCP 92, 5057 (1990).
struct FeneWca {
  static constexpr std::string_view name = "fene_wca";
  static constexpr std::array parameters = {link_parameter::stiffness, link_parameter::limit,
                                            Parameter{.name = "epsilon", .energy = 1},
                                            Parameter{.name = "sigma", .length = 1}};

  static Scales scales(double k, double r0, double epsilon, double sigma) {
    return epsilon * sigma > 0 ? Scales{.length = sigma, .energy = epsilon} : Fene::scales(k, r0);
  }
  static std::array<double, 4> coefficients(double k, double r0, double epsilon, double sigma) {
    return {k, 1 / (r0 * r0), 48 * epsilon, epsilon > 0 ? sigma * sigma : 0};
  }

  template <class Real>
  WARPSTEP_INLINE static PairTerm<Real> evaluate(Real r2, Real k, Real inverse_limit2,
                                                 Real repulsion, Real sigma2) {
    PairTerm<Real> term = Fene::evaluate(r2, k, inverse_limit2);
    const Real inverse2 = scalar::reciprocal(r2);
    const Real ratio2 = sigma2 * inverse2;
    const Real ratio6 = ratio2 * ratio2 * ratio2;
    const Real excess = ratio6 - Real{0.5};  // Zero at the minimum, which is the cutoff.
    if (excess > 0) {
      term.energy += repulsion * excess * excess / 12;
      term.force_over_r += repulsion * ratio6 * excess * inverse2;
    }
    return term;
  }
};

/// u = k (theta - theta0)^2 / 2.
struct HarmonicAngle {
  static constexpr std::string_view name = "harmonic";
  static constexpr std::array parameters = {link_parameter::strength, link_parameter::rest_angle};

  template <class Real>
  WARPSTEP_INLINE static AngleTerm<Real> evaluate(Angle<Real> theta, Real k, Real theta0) {
    const Real bend = std::atan2(theta.sin, theta.cos) - theta0;
    return {.energy = k * bend * bend / 2, .slope = k * bend};
  }
};

/// u = k (1 - cos(theta - theta0)), which is k (1 + cos theta) for a chain that rests straight.
struct CosineAngle {
  static constexpr std::string_view name = "cosine";
  static constexpr std::array parameters = {
      link_parameter::signed_energy("k"),
      Parameter{.name = "theta0", .fallback = std::numbers::pi}};

  static std::array<double, 3> coefficients(double k, double theta0) {
    return {k, std::cos(theta0), std::sin(theta0)};
  }

  template <class Real>
  WARPSTEP_INLINE static AngleTerm<Real> evaluate(Angle<Real> theta, Real k, Real cos0, Real sin0) {
    const Angle<Real> bend = turned(theta, {cos0, -sin0});
    return {.energy = k * (1 - bend.cos), .slope = k * bend.sin};
  }
};

/// u = k (cos theta - cos theta0)^2 / 2.
struct CosineSquaredAngle {
  static constexpr std::string_view name = "cosine_squared";
  static constexpr std::array parameters = {link_parameter::strength, link_parameter::rest_angle};

  static std::array<double, 2> coefficients(double k, double theta0) {
    return {k, std::cos(theta0)};
  }

  template <class Real>
  WARPSTEP_INLINE static AngleTerm<Real> evaluate(Angle<Real> theta, Real k, Real cos0) {
    const Real excess = theta.cos - cos0;
    return {.energy = k * excess * excess / 2, .slope = -k * excess * theta.sin};
  }
};

/// u = k (1 + d cos(n phi - phi0)) / 2.
struct PeriodicDihedral {
  static constexpr std::string_view name = "periodic";
  static constexpr std::array parameters = {
      link_parameter::signed_energy("k"), Parameter{.name = "n"},
      Parameter{.name = "d", .range = Range::any, .fallback = 1},
      Parameter{.name = "phi0", .range = Range::any, .fallback = 0}};

  static std::array<double, 4> coefficients(double k, double n, double d, double phi0) {
    return {k / 2, n, k / 2 * d * std::cos(phi0), -k / 2 * d * std::sin(phi0)};
  }

  template <class Real>
  WARPSTEP_INLINE static AngleTerm<Real> evaluate(Angle<Real> phi, Real mean, Real n, Real cos_part,
                                                  Real sin_part) {
    Angle<Real> wave{cos_part, sin_part};
    for (int turn = 0; turn < static_cast<int>(n); ++turn) wave = turned(wave, phi);
    return {.energy = mean + wave.cos, .slope = -n * wave.sin};
  }
};

/// u = sum of c_n cos^n(phi - pi). Ryckaert and Bellemans, Chem. Phys. Lett. 30, 123 (1975).
struct RyckaertBellemans {
  static constexpr std::string_view name = "ryckaert_bellemans";
  static constexpr std::array parameters = {
      link_parameter::signed_energy("c0", 0), link_parameter::signed_energy("c1", 0),
      link_parameter::signed_energy("c2", 0), link_parameter::signed_energy("c3", 0),
      link_parameter::signed_energy("c4", 0), link_parameter::signed_energy("c5", 0)};

  template <class Real>
  WARPSTEP_INLINE static AngleTerm<Real> evaluate(Angle<Real> phi, Real c0, Real c1, Real c2,
                                                  Real c3, Real c4, Real c5) {
    const Real x = -phi.cos;
    return {.energy = c0 + x * (c1 + x * (c2 + x * (c3 + x * (c4 + x * c5)))),
            .slope = phi.sin * (c1 + x * (2 * c2 + x * (3 * c3 + x * (4 * c4 + x * 5 * c5))))};
  }
};

/// u = a (1 - cos phi) + b (1 + cos 3 phi) + c (1 + cos(phi + pi / 4)). Guo and Thirumalai,
/// J. Mol. Biol. 263, 323 (1996).
struct HelixDihedral {
  static constexpr std::string_view name = "helix";
  static constexpr std::array parameters = {link_parameter::signed_energy("a"),
                                            link_parameter::signed_energy("b"),
                                            link_parameter::signed_energy("c")};

  template <class Real>
  WARPSTEP_INLINE static AngleTerm<Real> evaluate(Angle<Real> phi, Real a, Real b, Real c) {
    constexpr Real half_root2 = std::numbers::sqrt2_v<Real> / 2;
    const Angle<Real> tripled = turned(turned(phi, phi), phi);
    const Angle<Real> ahead = turned(phi, {half_root2, half_root2});
    return {.energy = a * (1 - phi.cos) + b * (1 + tripled.cos) + c * (1 + ahead.cos),
            .slope = a * phi.sin - 3 * b * tripled.sin - c * ahead.sin};
  }
};

template <class... Potentials>
struct LinkPotentials {};

using BondPotentials = LinkPotentials<FeneWca, HarmonicBond, Fene>;
using AnglePotentials = LinkPotentials<HarmonicAngle, CosineAngle, CosineSquaredAngle>;
using DihedralPotentials = LinkPotentials<PeriodicDihedral, RyckaertBellemans, HelixDihedral>;

}  // namespace warpstep::md
