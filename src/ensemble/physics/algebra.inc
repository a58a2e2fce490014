// Dual numbers, vectors and pairs of vectors over `Real`.

/// A value and its derivative along a displacement of the start. An integrator that is run on these
/// solves its own variational equations, and leaves the values' bits as they were.
struct Dual {
  Real value, tangent;
};

template <class T>
constexpr bool is_dual = std::is_same_v<T, Dual>;
template <class T>
concept Scalar = is_dual<T> || std::is_same_v<T, Real>;

WARPSTEP_INLINE Real value_of(Real a) { return a; }
WARPSTEP_INLINE Real value_of(Dual a) { return a.value; }

/// A number that no displacement changes.
template <Scalar Number>
WARPSTEP_INLINE Number lift(Real a) {
  if constexpr (is_dual<Number>) {
    return {a, Real(0)};
  } else {
    return a;
  }
}

WARPSTEP_INLINE Dual operator-(Dual a) { return {-a.value, -a.tangent}; }
WARPSTEP_INLINE Dual operator+(Dual a, Dual b) {
  return {a.value + b.value, a.tangent + b.tangent};
}
WARPSTEP_INLINE Dual operator-(Dual a, Dual b) {
  return {a.value - b.value, a.tangent - b.tangent};
}
WARPSTEP_INLINE Dual operator*(Real a, Dual b) { return {a * b.value, a * b.tangent}; }
WARPSTEP_INLINE Dual operator*(Dual a, Real b) { return b * a; }
WARPSTEP_INLINE Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, fma(a.value, b.tangent, a.tangent * b.value)};
}

template <Scalar A, Scalar C>
WARPSTEP_INLINE Dual fma(A a, Dual b, C c) {
  Real tangent = value_of(a) * b.tangent;
  if constexpr (is_dual<C>) tangent = fma(value_of(a), b.tangent, c.tangent);
  if constexpr (is_dual<A>) tangent = fma(a.tangent, b.value, tangent);
  return {fma(value_of(a), b.value, value_of(c)), tangent};
}
/// c - a b.
template <Scalar A, Scalar C>
WARPSTEP_INLINE Dual fnma(A a, Dual b, C c) {
  return fma(-a, b, c);
}

WARPSTEP_INLINE Dual select(Flag condition, Dual a, Dual b) {
  return {select(condition, a.value, b.value), select(condition, a.tangent, b.tangent)};
}
WARPSTEP_INLINE Dual reciprocal(Dual a) {
  Real inverse = reciprocal(a.value);
  return {inverse, -(inverse * inverse * a.tangent)};
}
WARPSTEP_INLINE Dual reciprocal_sqrt(Dual a) {
  Real inverse = reciprocal_sqrt(a.value);
  return {inverse, Real(-0.5) * inverse * (inverse * inverse * a.tangent)};
}

template <Scalar N>
WARPSTEP_INLINE Vec3<N> zero_vector() {
  return {lift<N>(Real(0)), lift<N>(Real(0)), lift<N>(Real(0))};
}
template <Scalar N>
WARPSTEP_INLINE Vec3<N> operator+(const Vec3<N>& a, const Vec3<N>& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
template <Scalar N>
WARPSTEP_INLINE Vec3<N> operator-(const Vec3<N>& a, const Vec3<N>& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
template <Scalar A, Scalar N>
WARPSTEP_INLINE Vec3<N> operator*(A a, const Vec3<N>& b) {
  return {a * b.x, a * b.y, a * b.z};
}
template <Scalar A, Scalar N>
WARPSTEP_INLINE Vec3<N> fma(A a, const Vec3<N>& b, const Vec3<N>& c) {
  return {fma(a, b.x, c.x), fma(a, b.y, c.y), fma(a, b.z, c.z)};
}
template <Scalar A, Scalar N>
WARPSTEP_INLINE Vec3<N> fnma(A a, const Vec3<N>& b, const Vec3<N>& c) {
  return {fnma(a, b.x, c.x), fnma(a, b.y, c.y), fnma(a, b.z, c.z)};
}
template <Scalar N>
WARPSTEP_INLINE Vec3<N> select(Flag condition, const Vec3<N>& a, const Vec3<N>& b) {
  return {select(condition, a.x, b.x), select(condition, a.y, b.y), select(condition, a.z, b.z)};
}
template <Scalar N>
WARPSTEP_INLINE Vec3<Real> value_of(const Vec3<N>& a) {
  return {value_of(a.x), value_of(a.y), value_of(a.z)};
}
template <Scalar N>
WARPSTEP_INLINE N inner(const Vec3<N>& a, const Vec3<N>& b) {
  return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x));
}
template <Scalar N>
WARPSTEP_INLINE N square(const Vec3<N>& a) {
  return inner(a, a);
}

template <Scalar N>
WARPSTEP_INLINE Motion<N> at_rest() {
  return {zero_vector<N>(), zero_vector<N>()};
}
template <Scalar N>
WARPSTEP_INLINE Motion<N> operator+(const Motion<N>& a, const Motion<N>& b) {
  return {a.position + b.position, a.velocity + b.velocity};
}
template <Scalar N>
WARPSTEP_INLINE Motion<N> operator-(const Motion<N>& a, const Motion<N>& b) {
  return {a.position - b.position, a.velocity - b.velocity};
}
template <Scalar N>
WARPSTEP_INLINE Motion<N> fma(Real a, const Motion<N>& b, const Motion<N>& c) {
  return {fma(a, b.position, c.position), fma(a, b.velocity, c.velocity)};
}
template <Scalar N>
WARPSTEP_INLINE Motion<N> fnma(Real a, const Motion<N>& b, const Motion<N>& c) {
  return {fnma(a, b.position, c.position), fnma(a, b.velocity, c.velocity)};
}
template <Scalar N>
WARPSTEP_INLINE Motion<N> select(Flag condition, const Motion<N>& a, const Motion<N>& b) {
  return {select(condition, a.position, b.position), select(condition, a.velocity, b.velocity)};
}
template <Scalar N>
WARPSTEP_INLINE Motion<Real> value_of(const Motion<N>& a) {
  return {value_of(a.position), value_of(a.velocity)};
}
template <Scalar N>
WARPSTEP_INLINE Motion<N> lift(const Motion<Real>& a) {
  return {{lift<N>(a.position.x), lift<N>(a.position.y), lift<N>(a.position.z)},
          {lift<N>(a.velocity.x), lift<N>(a.velocity.y), lift<N>(a.velocity.z)}};
}

WARPSTEP_INLINE Flag is_finite(Real a) { return abs(a) < Real(infinity); }
