#pragma once

#include <array>
#include <cstdint>

#include "md/look_sums.hpp"
#include "md/update.hpp"

/// What one particle shows when it is looked at, under `Integrator::set_look_rule`. The callables
/// are those of update.hpp, and `add` takes a `look_sum`.
namespace warpstep::md {

template <class Real>
struct Sight {
  Vec3<Real> velocity;  ///< At the instant of the positions.
  Vec3<Real> force;     ///< Of pairs (their friction too), links and externals.
  Real mobile_force2;   ///< The square of its part on mobile axes.
};

namespace update {

template <class Real, class Locate>
WARPSTEP_INLINE Sight<Real> see_particle(const Scene<Real>& scene, const Subject<Real>& subject,
                                         const Locate& locate) {
  const Role<Real>* roles = scene.wiring.roles;
  const Role<Real> role = roles != nullptr ? roles[subject.id] : Role<Real>{};
  const Vec3<Real> force = load_on(scene, subject, role.groups, locate).force;
  const Vec3<Real> mobile = only(role.mobile, force + propulsion(scene, subject));
  const bool lags = scene.rule.free_kick.impulse != 0;
  Vec3<Real> velocity =
      kicked(scene.rule, role, subject.velocity, subject.mass, lags ? mobile : Vec3<Real>{});
  if (lags && scene.integrator.max_move > 0) {
    velocity = capped(velocity, static_cast<Real>(scene.integrator.max_move / scene.integrator.dt));
  }
  return {velocity, force, dot(mobile, mobile)};
}

/// For an integrator that is not plain. The subject has its sight's velocity, and needs no pair
/// force. `terms` and `metric` are the scene's, in double.
template <class Real, class Locate, class Add>
WARPSTEP_INLINE void tally_particle(const Scene<Real>& scene, const Terms<double>& terms,
                                    const Triangular<double>& metric, const Subject<Real>& subject,
                                    const Vec3i& image, const Locate& locate, Add add) {
  const Role<Real> role = scene.wiring.roles[subject.id];
  if (terms.links.any()) {
    Vec3d energies{}, along{}, across{};
    for_each_link(
        scene, terms.links, metric, subject, locate, [&](LinkKind kind, const Pull<double>& pull) {
          const auto& [force, arm, energy] = pull;
          energies =
              energies + only(1U << static_cast<unsigned>(kind), Vec3d{energy, energy, energy});
          along = along + by_axis(arm, force);
          across = across + Vec3d{arm.x * force.y, arm.x * force.z, arm.y * force.z};
        });
    add_by_axis(add, look_sum::link_energy, energies);
    add_by_axis(add, look_sum::link_virial, along);
    add_by_axis(add, look_sum::link_virial + 3, across);
  }
  if (terms.externals.any()) {
    Whereabouts<double> where = whereabouts(scene, metric, subject, role.groups);
    where.unwrapped =
        where.position +
        physics::transform<true>(metric, power_of_two(fixed_bits<Real>) * vec_cast<double>(image));
    double total = 0;
    for_each_external(terms.externals, where, [&](int wall, const Vec3d& force, double energy) {
      total += energy;
      if (wall >= 0) add_by_axis(add, look_sum::wall_force + 3 * wall, -1.0 * force);
    });
    add(look_sum::external_energy, total);
  }
  const Vec3d bathed = vec_cast<double>(only(role.bathed, subject.velocity));
  for (int bath = 1; bath < scene.integrator.bath_count; ++bath) {
    add(look_sum::bath_kinetic + bath,
        bath == role.bath ? subject.mass * dot(bathed, bathed) : 0.0);
  }
}

}  // namespace update

using update::see_particle;
using update::tally_particle;

}  // namespace warpstep::md
