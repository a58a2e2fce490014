#pragma once

#include <cmath>

namespace warpstep::md::dual {

/// A value and its derivative, with the vocabulary of the formulas in physics/. Passing one to a
/// potential gives the slope of its force, which no potential then has to spell out.
struct Dual {
  double value;
  double slope = 0;
};

inline Dual operator-(Dual a) { return {-a.value, -a.slope}; }
inline Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
inline Dual operator-(Dual a, Dual b) { return a + -b; }
inline Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.slope * b.value + a.value * b.slope};
}
inline bool operator<(Dual a, Dual b) { return a.value < b.value; }

/// The chain rule, for a function with this value and derivative at `x`.
inline Dual chain(Dual x, double value, double derivative) {
  return {value, x.slope == 0 ? 0 : x.slope * derivative};
}

inline Dual fma(Dual a, Dual b, Dual c) { return a * b + c; }
inline Dual min(Dual a, Dual b) { return a < b ? a : b; }
inline Dual max(Dual a, Dual b) { return b < a ? a : b; }
inline Dual abs(Dual x) { return max(x, -x); }
inline Dual reciprocal(Dual x) { return chain(x, 1 / x.value, -1 / (x.value * x.value)); }
inline Dual operator/(Dual a, Dual b) { return a * reciprocal(b); }
inline Dual sqrt(Dual x) { return chain(x, std::sqrt(x.value), 0.5 / std::sqrt(x.value)); }
inline Dual reciprocal_sqrt(Dual x) { return reciprocal(sqrt(x)); }
inline Dual exp(Dual x) { return chain(x, std::exp(x.value), std::exp(x.value)); }
inline Dual log(Dual x) { return chain(x, std::log(x.value), 1 / x.value); }
inline Dual sin(Dual x) { return chain(x, std::sin(x.value), std::cos(x.value)); }
inline Dual cos(Dual x) { return chain(x, std::cos(x.value), -std::sin(x.value)); }

}  // namespace warpstep::md::dual
