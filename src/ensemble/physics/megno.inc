// The mean exponential growth factor of nearby orbits (Cincotta and Simó 2000, A&AS 147, 205), from
// the tangents of dual numbers. It tends to 2 on a regular orbit, and grows with time on a chaotic
// one.

/// Squared. A velocity counts as the way that it covers in the system's timescale.
template <class System>
WARPSTEP_INLINE Real tangent_size(const System& system, Real timescale) {
  return system.total(System::Integrator::first, [&](int i) {
    const auto size = [](const Vec3<Dual>& v) {
      return square(Vec3<Real>{v.x.tangent, v.y.tangent, v.z.tangent});
    };
    const Motion<Dual>& motion = system[i].state.motion;
    return fma(timescale * timescale, size(motion.velocity), size(motion.position));
  });
}

/// After a step, before which the tangent had this size. Returns the new size.
template <class System>
WARPSTEP_INLINE Real accumulate_megno(const System& system, Megno<Real>& megno, Real timescale,
                                      Real step, Real size_before, Flag where) {
  Real size = tangent_size(system, timescale);
  Real growth = size * reciprocal(size_before);
  where = where && Real(0) < growth && is_finite(growth);
  Real time = megno.time + step;
  Real weighted = fma(Real(0.25) * (megno.time + time), log(growth), megno.weighted_growth);
  megno = {select(where, time, megno.time), select(where, weighted, megno.weighted_growth),
           select(where, fma((step + step) * reciprocal(time), weighted, megno.integral),
                  megno.integral)};

  // Scaling by a power of two changes no later ratio.
  const Flag huge = Real(0x1p200) < size;
  if (!system.for_any(huge)) return size;
  Real scale = select(huge, Real(0x1p-100), Real(1));
  system.for_each(System::Integrator::first, [&](int i) {
    auto* numbers = reinterpret_cast<Dual*>(&system[i].state);
    for (std::size_t k = 0; k < sizeof(system[i].state) / sizeof(Dual); ++k) {
      numbers[k].tangent = scale * numbers[k].tangent;
    }
  });
  return size * scale * scale;
}
