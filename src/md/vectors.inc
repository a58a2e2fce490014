// Included by md/vectors.hpp, and for `Pack`s inside each vector target's namespace.

template <class Real>
WARPSTEP_INLINE Vec3<Real> operator+(Vec3<Real> a, Vec3<Real> b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
template <class Real>
WARPSTEP_INLINE Vec3<Real> operator-(Vec3<Real> a, Vec3<Real> b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
template <class Real>
WARPSTEP_INLINE Vec3<Real> operator-(Vec3<Real> v) {
  return {-v.x, -v.y, -v.z};
}
template <class Real>
WARPSTEP_INLINE Vec3<Real> operator*(Real factor, Vec3<Real> v) {
  return {factor * v.x, factor * v.y, factor * v.z};
}
template <class Real>
WARPSTEP_INLINE Vec3<Real> by_axis(Vec3<Real> a, Vec3<Real> b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}
template <class Real>
WARPSTEP_INLINE Real dot(Vec3<Real> a, Vec3<Real> b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
template <class Real>
WARPSTEP_INLINE Vec3<Real> cross(Vec3<Real> a, Vec3<Real> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
