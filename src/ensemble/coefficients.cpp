#include "ensemble/coefficients.hpp"

#include <cmath>
#include <cstddef>
#include <numbers>
#include <vector>

namespace warpstep::ensemble {
namespace {

using Wide = long double;
/// The constant term comes first.
using Polynomial = std::vector<Wide>;

Polynomial with_root(const Polynomial& polynomial, Wide root) {
  Polynomial product(polynomial.size() + 1);
  for (std::size_t power = 0; power < polynomial.size(); ++power) {
    product[power + 1] += polynomial[power];
    product[power] -= root * polynomial[power];
  }
  return product;
}

Polynomial integral(const Polynomial& polynomial) {
  Polynomial result{0};
  for (const Wide coefficient : polynomial) result.push_back(coefficient / Wide(result.size()));
  return result;
}

Wide evaluate(const Polynomial& polynomial, Wide x) {
  Wide sum = 0;
  for (std::size_t power = polynomial.size(); power-- > 0;) sum = sum * x + polynomial[power];
  return sum;
}

/// P7 + P8, whose roots are the nodes of Radau's rule on [-1, 1].
Wide radau_polynomial(Wide x) {
  Wide lower = 1;
  Wide upper = x;
  for (int n = 1; n <= RadauTables::order; ++n) {
    const Wide next = ((2 * n + 1) * x * upper - n * lower) / (n + 1);
    lower = upper;
    upper = next;
  }
  return lower + upper;
}

/// Free node k on [0, 1]. It lies within a quarter of the spacing from that of Chebyshev's rule.
Wide radau_node(int k) {
  const auto chebyshev = [](Wide index) {
    return -std::cos(2 * std::numbers::pi_v<Wide> * index / (2 * RadauTables::order + 1));
  };
  Wide low = chebyshev(k + 0.5L);
  Wide high = chebyshev(k + 1.5L);
  const bool rising = radau_polynomial(low) < 0;
  for (int halving = 0; halving < 120; ++halving) {
    const Wide middle = (low + high) / 2;
    ((radau_polynomial(middle) < 0) == rising ? low : high) = middle;
  }
  return (low + 1) / 2;
}

}  // namespace

// Wisdom, Holman and Touma 1996, Fields Inst. Commun. 10, 217. Kicks of -b at offset a and of b at
// -a must give sum of 2 b sinh(a x) = (1 - (x/2) / sinh(x/2)) / x, term by term. That is a
// Vandermonde system in a^2, which Lagrange's polynomials solve.
Corrector make_corrector(int order) {
  const int pairs = order / 2;
  const auto factorial = [](int n) { return std::tgamma(Wide(n + 1)); };
  Polynomial inverse{1};  // (x/2) / sinh(x/2), in powers of x^2.
  for (int n = 1; n <= pairs; ++n) {
    Wide sum = 0;
    for (int k = 1; k <= n; ++k) sum -= inverse[n - k] / std::ldexp(factorial(2 * k + 1), 2 * k);
    inverse.push_back(sum);
  }

  Corrector corrector;
  for (int i = 1; i <= pairs; ++i) {
    const Wide offset = Wide(i) / 2;
    Polynomial lagrange{1};
    for (int j = 1; j <= pairs; ++j) {
      if (j != i) lagrange = with_root(lagrange, Wide(j * j) / 4);
    }
    Wide sum = 0;
    for (int n = 0; n < pairs; ++n) sum -= lagrange[n] * inverse[n + 1] * factorial(2 * n + 1);
    const Wide weight = sum / (2 * offset * evaluate(lagrange, offset * offset));
    for (const int side : {1, -1}) {
      corrector.offsets[corrector.kicks] = static_cast<double>(side * offset);
      corrector.weights[corrector.kicks++] = static_cast<double>(-side * weight);
    }
  }
  return corrector;
}

RadauTables make_radau_tables() {
  constexpr int order = RadauTables::order;
  std::array<Wide, order> nodes{};
  for (int k = 0; k < order; ++k) nodes[k] = radau_node(k);

  RadauTables tables;
  Polynomial basis{0, 1};
  Polynomial about_end{1, 1};
  std::array<Wide, order> power{1};  // s^(j + 1) in Newton's basis.
  for (int j = 0; j < order; ++j) {
    tables.nodes[j] = static_cast<double>(nodes[j]);
    const Polynomial once = integral(basis);
    const Polynomial twice = integral(once);
    tables.end_value[j] = static_cast<double>(evaluate(basis, 1));
    tables.end_velocity[j] = static_cast<double>(evaluate(once, 1));
    tables.end_position[j] = static_cast<double>(evaluate(twice, 1));
    for (int k = 0; k < order; ++k) {
      const Wide value = evaluate(basis, nodes[k]);
      tables.value[k][j] = static_cast<double>(k == j ? 1 / value : value);
      tables.position[k][j] = static_cast<double>(evaluate(twice, nodes[k]));
      tables.from_powers[k][j] = static_cast<double>(power[k]);
    }
    for (int p = 0; p <= j; ++p) {
      tables.at_start[p][j] = static_cast<double>(basis[p + 1]);
      tables.at_end[p][j] = static_cast<double>(about_end[p + 1]);
    }
    basis = with_root(basis, nodes[j]);
    about_end = with_root(about_end, nodes[j] - 1);
    // s N[k] = N[k + 1] + nodes[k] N[k].
    for (int k = order - 1; k >= 0; --k)
      power[k] = nodes[k] * power[k] + (k > 0 ? power[k - 1] : 0);
  }
  return tables;
}

}  // namespace warpstep::ensemble
