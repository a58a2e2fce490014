#pragma once

#include <cmath>
#include <cstdint>

#include "core/fixed_point.hpp"
#include "md/integrator.hpp"
#include "md/physics.hpp"
#include "md/vectors.hpp"
#include "md/wiring.hpp"

/// What one particle does in a step of an integrator that is not plain, written once for every
/// device. It adds its links and externals to its pair force in a fixed order, so no plan can
/// change the total. The engine lends it three callables:
///
///   locate(id)         that particle's coordinates
///   draw(stream)       its own `normal_vector` from one of the integrator's streams, for this step
///   add(sum, term)     adds a term, in internal units, to a `step_sum`. Every particle calls it
///                      for the same sums in the same order, so a warp can add together.
namespace warpstep::md {

/// All that is the same for every particle.
template <class Real>
struct Scene {
  const Integrator& integrator;
  const StepRule<Real>& rule;
  const Triangular<Real>& metric;
  const Wiring<Real>& wiring;
  const Terms<Real>& terms;
};

template <class Real>
struct Subject {
  std::uint32_t id;
  int type;
  Vec3<Fixed<Real>> at;
  Vec3<Real> velocity;
  Real mass;
  Real diameter;          ///< Zero if the state has none.
  Vec3<Real> pair_force;  ///< In quanta.
};

template <class Real>
struct Load {
  Vec3<Real> force;        ///< In internal units.
  Vec3<Real> link_virial;  ///< By axis.
};

template <class Real>
struct Move {
  Vec3<Real> velocity;
  Vec3<Real> displacement;  ///< Not a number if the force was not.
};

namespace update {

using namespace vectors;
using scalar::abs;
using scalar::select;
using scalar::sqrt;

#include "md/methods/motion.inc"

template <class Real, class Integer>
WARPSTEP_INLINE Vec3<Real> separation(const Triangular<Real>& metric, const Vec3<Integer>& from,
                                      const Vec3<Integer>& to) {
  return physics::transform<true>(
      metric,
      vec_cast<Real>(Vec3<Integer>{wrapping_subtract(to.x, from.x), wrapping_subtract(to.y, from.y),
                                   wrapping_subtract(to.z, from.z)}));
}

/// In the arithmetic of `Wide`, since energies are computed in double whatever `Real` is.
template <class Wide, class Real>
WARPSTEP_INLINE Whereabouts<Wide> whereabouts(const Scene<Real>& scene,
                                              const Triangular<Wide>& metric,
                                              const Subject<Real>& subject, std::uint32_t groups) {
  const Vec3<Wide> position = vec_cast<Wide>(scene.integrator.frame_centre) +
                              physics::transform<true>(metric, vec_cast<Wide>(subject.at));
  Vec3<Wide> from_site{};
  if (scene.wiring.sites != nullptr) {
    const auto [x, y, z] = scene.wiring.sites[subject.id];
    const Vec3<Fixed<Real>> site{narrow_coordinate<Real>(x), narrow_coordinate<Real>(y),
                                 narrow_coordinate<Real>(z)};
    constexpr auto range = static_cast<Wide>(fixed_bits<Real> == 32 ? 0x1p32 : 0x1p64);
    const Vec3<Wide> fractions =
        separation<Wide>({1 / range, 1 / range, 1 / range, 0, 0, 0}, site, subject.at);
    const auto [xx, yy, zz, xy, xz, yz] = metric;
    from_site = tether_stretch<Wide>(
        {range * xx, range * yy, range * zz, range * xy, range * xz, range * yz}, fractions,
        scene.integrator.limits.periodic);
  }
  return {.position = position,
          .unwrapped = position,
          .from_site = from_site,
          .groups = groups,
          .mass = subject.mass,
          .diameter = subject.diameter};
}

template <class Wide, class Real, class Locate, class Visit>
WARPSTEP_INLINE void for_each_link(const Scene<Real>& scene, const LinkTerms<Wide>& terms,
                                   const Triangular<Wide>& metric, const Subject<Real>& subject,
                                   const Locate& locate, Visit visit) {
  const Vec3<Wide> inverse_reach = vec_cast<Wide>(scene.rule.inverse_reach);
  const auto towards = [&](std::uint32_t other) {
    return separation(metric, subject.at, locate(other));
  };
  const auto between = [&](std::uint32_t from, std::uint32_t to) {
    return separation(metric, locate(from), locate(to));
  };
  for_each_bond_pull(scene.wiring.links, terms, subject.id, inverse_reach, towards, visit);
  for_each_bend_pull(scene.wiring.links, terms, subject.id, inverse_reach, between, visit);
}

/// Of pairs, links and externals.
template <class Real, class Locate>
WARPSTEP_INLINE Load<Real> load_on(const Scene<Real>& scene, const Subject<Real>& subject,
                                   std::uint32_t groups, const Locate& locate) {
  Load<Real> load{scene.rule.force_quantum * subject.pair_force, {}};
  for_each_link(scene, scene.terms.links, scene.metric, subject, locate,
                [&](LinkKind /*kind*/, const Pull<Real>& pull) {
                  load.force = load.force + pull.force;
                  load.link_virial = load.link_virial + by_axis(pull.arm, pull.force);
                });
  if (scene.terms.externals.any()) {
    for_each_external(scene.terms.externals, whereabouts(scene, scene.metric, subject, groups),
                      [&](int /*wall*/, const Vec3<Real>& force, Real /*energy*/) {
                        load.force = load.force + force;
                      });
  }
  return load;
}

template <class Real>
WARPSTEP_INLINE Vec3<Real> propulsion(const Scene<Real>& scene, const Subject<Real>& subject) {
  if (scene.wiring.drives == nullptr) return {};
  return scene.wiring.drives[subject.type].force *
         scene.wiring.headings[scene.rule.step & 1][subject.id];
}

/// A unit heading steps along a great circle, which in two dimensions is exact.
template <class Real>
WARPSTEP_INLINE Vec3<Real> turned(const Drive<Real>& drive, const Vec3<Real>& heading,
                                  const Vec3<Real>& noise) {
  if (drive.kind != Propulsion::Kind::brownian) {
    return heading + (drive.decay * heading + drive.spread * noise);
  }
  const Vec3<Real> turn = drive.spread * (noise - dot(noise, heading) * heading);
  const Real angle = std::sqrt(dot(turn, turn));
  if (angle == 0) return heading;
  const Vec3<Real> next = std::cos(angle) * heading + std::sin(angle) / angle * turn;
  return 1 / std::sqrt(dot(next, next)) * next;
}

/// The load with the particle's own drive, whose heading it turns for the next step.
template <class Real, class Locate, class Draw>
WARPSTEP_INLINE Load<Real> driven_load(const Scene<Real>& scene, const Subject<Real>& subject,
                                       std::uint32_t groups, const Locate& locate,
                                       const Draw& draw) {
  const auto& [integrator, rule, metric, wiring, terms] = scene;
  Load<Real> load = load_on(scene, subject, groups, locate);
  if (wiring.drives == nullptr) return load;
  load.force = load.force + propulsion(scene, subject);
  const unsigned axes = (1U << integrator.dimensions) - 1;
  const Vec3<Real> heading = wiring.headings[rule.step & 1][subject.id];
  wiring.headings[(rule.step + 1) & 1][subject.id] =
      turned(wiring.drives[subject.type], heading, only(axes, draw(integrator.propulsion_noise)));
  return load;
}

template <class Real, class Locate, class Draw, class Add>
WARPSTEP_INLINE Move<Real> move_particle(const Scene<Real>& scene, const Subject<Real>& subject,
                                         const Locate& locate, const Draw& draw, Add add) {
  const Role<Real> role = scene.wiring.roles[subject.id];
  return respond(scene.integrator, scene.rule, role, subject.velocity, subject.mass,
                 driven_load(scene, subject, role.groups, locate, draw), draw, add);
}

}  // namespace update

using update::move_particle;

}  // namespace warpstep::md
