#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

#include "md/terms.hpp"

namespace warpstep::md {

/// A short series of Chebyshev polynomials on [-1, 1]. Cut after four terms it is close to the best
/// cubic, and the terms left out measure that cubic's error.
struct Chebyshev {
  static constexpr std::size_t degree = 6;
  using Values = std::array<double, degree + 1>;

  /// cos(pi k / degree): the nodes run from 1 down to -1 as k goes from 0 to `degree`.
  static double node(std::size_t k) {
    constexpr double root = std::numbers::sqrt3 / 2;
    static constexpr std::array<double, 2 * degree> cosines = {1,  root,  0.5,  0, -0.5, -root,
                                                               -1, -root, -0.5, 0, 0.5,  root};
    return cosines[k % cosines.size()];
  }

  static Chebyshev through(const Values& at_nodes) {
    const auto weight = [](std::size_t k) { return k == 0 || k == degree ? 0.5 : 1.0; };
    // Only differences from the middle enter the sums, whose rounding a derivative magnifies.
    const double middle = at_nodes[degree / 2];
    Chebyshev series;
    for (std::size_t order = 0; order <= degree; ++order) {
      for (std::size_t k = 0; k <= degree; ++k) {
        series.terms[order] += weight(k) * (at_nodes[k] - middle) * node(order * k);
      }
      series.terms[order] *= weight(order) * 2 / degree;
    }
    series.terms[0] += middle;
    return series;
  }

  /// Times `factor`.
  [[nodiscard]] Chebyshev derivative(double factor) const {
    Chebyshev slope;
    for (std::size_t order = degree; order > 0; --order) {
      slope.terms[order - 1] = (order < degree ? slope.terms[order + 1] : 0) +
                               2 * static_cast<double>(order) * terms[order] * factor;
    }
    slope.terms[0] /= 2;
    return slope;
  }

  [[nodiscard]] double at_upper_end() const {
    double sum = 0;
    for (const double term : terms) sum += term;
    return sum;
  }

  [[nodiscard]] double error_of_cubic() const {
    return std::abs(terms[4]) + std::abs(terms[5]) + std::abs(terms[6]);
  }

  /// The first four terms times `factor`, in powers of t, where the variable is offset + slope t.
  [[nodiscard]] Cubic<double> cubic(double offset, double slope, double factor) const {
    const double c0 = factor * (terms[0] - terms[2]);
    const double c1 = factor * (terms[1] - 3 * terms[3]);
    const double c2 = factor * 2 * terms[2];
    const double c3 = factor * 4 * terms[3];
    return {{c0 + offset * (c1 + offset * (c2 + offset * c3)),
             slope * (c1 + offset * (2 * c2 + offset * 3 * c3)),
             slope * slope * (c2 + offset * 3 * c3), slope * slope * slope * c3}};
  }

  Values terms{};
};

}  // namespace warpstep::md
