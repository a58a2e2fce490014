#include "md/cpu/looks.hpp"

#include <algorithm>

#include "md/cpu/subjects.hpp"
#include "md/look.hpp"

namespace warpstep::md::cpu {

template <class Real>
double see_particles(System<Real>& system, const Instant<Real>& now, const Domain<Real>& domain,
                     std::span<Vec3d> forces_by_id) {
  Particles<Real>& particles = system.particles;
  const Scene<Real> scene = scene_of(system, now);
  const Subjects<Real> subjects(particles, now.step, now.step);
  Real max_force2 = 0;
  for (std::size_t index = std::max(domain.particles.begin, particles.first);
       index < domain.particles.end; ++index) {
    const Sight<Real> sight =
        see_particle(scene, subjects.at(index, domain.force(particles, index)), subjects);
    set_element(particles.motion(now.step + 1).velocities, index, sight.velocity);
    if (!forces_by_id.empty()) forces_by_id[particles.id(index)] = vec_cast<double>(sight.force);
    max_force2 = std::max(max_force2, sight.mobile_force2);
  }
  return max_force2;
}

template <class Real>
void tally_particles(const System<Real>& system, const Instant<Real>& now,
                     const Triangular<double>& metric, IndexRange range, Measurement& measurement) {
  const Particles<Real>& particles = system.particles;
  const Scene<Real> scene = scene_of(system, now);
  const Subjects<Real> subjects(particles, now.step, now.step + 1);
  for (std::size_t index = std::max(range.begin, particles.first); index < range.end; ++index) {
    const Subject<Real> subject = subjects.at(index, {});
    tally_particle(scene, system.rules->for_energies.terms, metric, subject,
                   particles.image(now.step, index), subjects, [&](int sum, double term) {
                     if (Total::holds(term / kinetic_quantum)) {
                       measurement.totals.others[sum].add(term / kinetic_quantum);
                     } else {
                       measurement.overlapping = std::min(measurement.overlapping, subject.id);
                     }
                   });
  }
}

template double see_particles(System<float>&, const Instant<float>&, const Domain<float>&,
                              std::span<Vec3d>);
template double see_particles(System<double>&, const Instant<double>&, const Domain<double>&,
                              std::span<Vec3d>);
template void tally_particles(const System<float>&, const Instant<float>&,
                              const Triangular<double>&, IndexRange, Measurement&);
template void tally_particles(const System<double>&, const Instant<double>&,
                              const Triangular<double>&, IndexRange, Measurement&);

}  // namespace warpstep::md::cpu
