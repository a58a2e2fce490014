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
struct Move {
  Vec3<Real> velocity;
  Vec3<Real> displacement;  ///< Not a number if the force was not.
};

namespace update {

using namespace vectors;

template <class Real, class Integer>
WARPSTEP_INLINE Vec3<Real> separation(const Triangular<Real>& metric, const Vec3<Integer>& from,
                                      const Vec3<Integer>& to) {
  return physics::transform<true>(
      metric,
      vec_cast<Real>(Vec3<Integer>{wrapping_subtract(to.x, from.x), wrapping_subtract(to.y, from.y),
                                   wrapping_subtract(to.z, from.z)}));
}

template <class Real>
WARPSTEP_INLINE Vec3<Real> choose(unsigned axes, const Vec3<Real>& on, const Vec3<Real>& off) {
  return {(axes & 1U) != 0 ? on.x : off.x, (axes & 2U) != 0 ? on.y : off.y,
          (axes & 4U) != 0 ? on.z : off.z};
}

template <class Real>
WARPSTEP_INLINE Vec3<Real> only(unsigned axes, const Vec3<Real>& v) {
  return choose(axes, v, {});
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
    from_site = separation(metric, site, subject.at);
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

template <class Real>
struct Load {
  Vec3<Real> force;        ///< Of pairs, links and externals.
  Vec3<Real> link_virial;  ///< By axis.
};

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

template <class Real>
WARPSTEP_INLINE Vec3<Real> kicked(const StepRule<Real>& rule, const Role<Real>& role,
                                  const Subject<Real>& subject, const Vec3<Real>& force) {
  Vec3<Real> v = subject.velocity - rule.drift;
  v = v + by_axis(rule.rescaling, v);
  v.x -= rule.shear_before * v.y;
  const Vec3<Real> acceleration = 1 / subject.mass * force;
  const auto change = [&](const Kick<Real>& kick) {
    return kick.damping * v + kick.impulse * acceleration;
  };
  v = v + choose(role.bathed, change(rule.kicks[role.bath]), change(rule.free_kick)) +
      rule.steering * force;
  v.x -= rule.shear_after * v.y;
  return only(role.mobile, v);
}

/// Shortened to `longest`, if that is above zero. Its square may be past the range of `Real`.
template <class Real>
WARPSTEP_INLINE Vec3<Real> capped(const Vec3<Real>& v, Real longest) {
  if (longest == 0 || dot(v, v) <= longest * longest) return v;
  const Vec3<Real> small = 1 / (std::abs(v.x) + std::abs(v.y) + std::abs(v.z)) * v;
  return longest / std::sqrt(dot(small, small)) * small;
}

template <class Real, class Add>
WARPSTEP_INLINE void add_by_axis(Add& add, int first_sum, const Vec3<Real>& terms) {
  add(first_sum, terms.x);
  add(first_sum + 1, terms.y);
  add(first_sum + 2, terms.z);
}

template <class Real, class Locate, class Draw, class Add>
WARPSTEP_INLINE Move<Real> move_particle(const Scene<Real>& scene, const Subject<Real>& subject,
                                         const Locate& locate, const Draw& draw, Add add) {
  const auto& [integrator, rule, metric, wiring, terms] = scene;
  const Role<Real> role = wiring.roles[subject.id];
  const Load<Real> load = load_on(scene, subject, role.groups, locate);
  const Vec3<Real> force = only(role.mobile, load.force + propulsion(scene, subject));
  const auto max_move = static_cast<Real>(integrator.max_move);
  const Real mass = subject.mass;

  Vec3<Real> noise{};
  if (role.spread != 0) {
    noise = rule.root_temperatures[role.bath] * only(role.bathed, draw(integrator.particle_noise));
  }
  Move<Real> move{};
  Vec3<Real> flight{};  // The velocity between the kick and the noise.
  Real bath_term = 0;
  if (role.thermostat == Thermostat::brownian) {
    // The velocity moves nothing. It is Maxwell's, so that the pressure has its ideal part.
    move = {1 / std::sqrt(mass) * noise, capped(role.grip * force + role.spread * noise, max_move)};
  } else if (rule.duration < 0) {
    move.displacement = rule.duration * subject.velocity;
  } else {
    flight = kicked(rule, role, subject, force);
    if (max_move > 0) flight = capped(flight, max_move / rule.duration);
    const Vec3<Real> bathed = only(role.bathed, flight);
    // BAOAB (Leimkuhler and Matthews, Appl. Math. Res. Express 2013, 34): the drag and the noise
    // act halfway through the move. Under other baths this change is zero.
    const Vec3<Real> change = role.grip * bathed + role.spread * noise;
    move = {flight + change, rule.duration * (flight + Real{0.5} * change)};
    if (role.thermostat == Thermostat::langevin)
      move.displacement = capped(move.displacement, max_move);
    bath_term =
        mass * (role.thermostat == Thermostat::langevin ? -dot(change, Real{2} * bathed + change)
                                                        : dot(bathed, bathed));
  }

  if (wiring.drives != nullptr) {
    const unsigned axes = (1U << integrator.dimensions) - 1;
    const Vec3<Real> heading = wiring.headings[rule.step & 1][subject.id];
    wiring.headings[(rule.step + 1) & 1][subject.id] =
        turned(wiring.drives[subject.type], heading, only(axes, draw(integrator.propulsion_noise)));
  }

  for (int bath = 0; bath < integrator.bath_count; ++bath) {
    if (!rule.wants(step_sum::bath + bath)) continue;
    add(step_sum::bath + bath, bath == role.bath ? bath_term : Real{0});
  }
  if (rule.wants(step_sum::push)) {
    const Vec3<Real> squares = by_axis(flight, flight) + by_axis(move.velocity, move.velocity);
    add_by_axis(add, step_sum::push, mass / 2 * squares + load.link_virial);
  }
  if (rule.wants(step_sum::momentum)) add_by_axis(add, step_sum::momentum, mass * move.velocity);
  if (rule.wants(step_sum::power)) {
    // An overlap's force may be past summing, and its size no longer matters under a cap.
    const Vec3<Real> bounded = capped(force, Real{0x1p30});
    const auto tolerance = static_cast<Real>(integrator.tolerance);
    add(step_sum::power, dot(bounded, subject.velocity));
    add(step_sum::speed2, dot(move.velocity, move.velocity));
    add(step_sum::force2, dot(bounded, bounded));
    add(step_sum::unsettled, dot(force, force) <= tolerance * tolerance ? Real{0} : Real{1});
  }
  return move;
}

}  // namespace update

using update::move_particle;

}  // namespace warpstep::md
