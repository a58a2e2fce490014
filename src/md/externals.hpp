#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "core/portable.hpp"
#include "core/scalar_math.hpp"
#include "md/interactions.hpp"
#include "md/physics.hpp"
#include "md/shelf.hpp"
#include "md/state.hpp"
#include "md/terms.hpp"
#include "md/vectors.hpp"

/// Walls, fields and tethers as the engines see them, in internal units.
namespace warpstep::md {

/// What the externals ask about a particle.
template <class Real>
struct Whereabouts {
  Vec3<Real> position;   ///< Wrapped, from the centre of the user's box.
  Vec3<Real> unwrapped;  ///< Only for the energy in a field.
  Vec3<Real> from_site;  ///< Only for tethers. See `tether_stretch`.
  std::uint32_t groups;
  Real mass;
  Real diameter;  ///< Only for walls with a `Sizing`.
};

template <class Real>
struct WallTerm {
  Real energy;
  Real force;  ///< Away from the wall.
};

template <class Real>
struct NoSpline {
  WARPSTEP_INLINE PairTerm<Cubic<Real>> operator()(int /*knot*/) const { return {}; }
};

/// A built-in pair potential of the distance from a wall.
template <class Real>
struct WallPotential {
  Layer<Real> layer;  ///< With no sizing of its own, which would count the wall as a particle.
  LayerEntry<Real> entry;
  Real energy_shift;
  Sizing sizing;
  /// The energy at the wall, and the constant force behind it. NaN if the potential diverges.
  WallTerm<Real> behind;

  [[nodiscard]] WARPSTEP_INLINE WallTerm<Real> at(Real distance, Real diameter) const {
    const Real scale = sizing == Sizing::scale ? entry.reference / diameter : 1;
    const Real r =
        scale * distance - (sizing == Sizing::shift ? (diameter - entry.reference) / 2 : 0);
    if (r <= 0) return {behind.energy - behind.force * r, behind.force * scale};
    if (r * r >= entry.cutoff2) return {};
    const PairTerm<Real> term =
        physics::layer_term(physics::AnyPotential{}, layer, r * r, entry, energy_shift, diameter,
                            diameter, NoSpline<Real>{});
    return {term.energy, term.force_over_r * r * scale};
  }
};

template <class Real>
struct ExternalEntry {
  External::Kind kind;
  std::uint32_t groups;  ///< Those that a particle must be in.
  int wall_number;       ///< Or -1.
  Vec3<Real> vector;     ///< Of length 1 for a plane or a cylinder, and 0 for a sphere.
  Vec3<Real> point;
  Real radius;
  Real side;  ///< 1 if the particles are outside, -1 if they are inside.
  WallPotential<Real> potential;

  [[nodiscard]] WARPSTEP_INLINE bool acts_on(std::uint32_t its_groups) const {
    return (its_groups & groups) == groups;
  }
};

/// A view. Value-initialised, it has none.
template <class Real>
struct ExternalTerms {
  const ExternalEntry<Real>* entries = nullptr;
  int count = 0;

  [[nodiscard]] WARPSTEP_INLINE bool any() const { return count > 0; }
};

template <class Real>
std::vector<ExternalEntry<Real>> external_entries(const Interactions& interactions,
                                                  const Units& units);

template <class Real>
ExternalTerms<Real> external_terms(const std::vector<ExternalEntry<Real>>& entries, Shelf& shelf) {
  return {.entries = shelf.keep(entries), .count = static_cast<int>(entries.size())};
}

/// From a site to its particle, given the wrapped difference of their coordinates as fractions of
/// the frame. No step leaps from 3/8 of a periodic edge to 5/8, so what lies between is made not a
/// number, and a tether stops the run before it could pull towards another image.
template <class Real>
WARPSTEP_INLINE Vec3<Real> tether_stretch(const Triangular<Real>& edges, Vec3<Real> fractions,
                                          const Axes& periodic) {
  const auto part = [&](Real length, int axis) {
    const bool lost = length != 0 && periodic[axis] && std::abs(fractions[axis]) > Real{0.375};
    return lost ? std::numeric_limits<Real>::quiet_NaN() : length * fractions[axis];
  };
  return {part(edges.xx, 0) + part(edges.xy, 1) + part(edges.xz, 2),
          part(edges.yy, 1) + part(edges.yz, 2), part(edges.zz, 2)};
}

/// Which diverging wall this particle is behind, or that its tether is out of reach: a sentence in
/// the user's units, without the step.
std::optional<std::string> explain_externals(const State& state, const Interactions& interactions,
                                             std::uint32_t particle);

namespace external_detail {

using namespace vectors;

template <class Real>
struct Clearance {
  Real distance;      ///< Negative behind the wall.
  Vec3<Real> normal;  ///< The way in which it grows; zero at a centre or on an axis.
};

template <class Real>
WARPSTEP_INLINE Clearance<Real> clearance(const ExternalEntry<Real>& wall, Vec3<Real> position) {
  const Vec3<Real> offset = position - wall.point;
  const Real along = dot(offset, wall.vector);
  if (wall.kind == External::Kind::plane) return {along, wall.vector};
  const Vec3<Real> outwards = offset - along * wall.vector;
  const Real r2 = dot(outwards, outwards);
  const Real inverse = r2 > std::numeric_limits<Real>::min() ? scalar::reciprocal_sqrt(r2) : 0;
  return {wall.side * (r2 * inverse - wall.radius), wall.side * inverse * outwards};
}

template <class Real>
struct Push {
  Vec3<Real> force;
  Real energy;
};

template <class Real>
WARPSTEP_INLINE Push<Real> push(const ExternalEntry<Real>& entry, const Whereabouts<Real>& where) {
  if (!entry.acts_on(where.groups)) return {};
  if (entry.wall_number >= 0) {
    const Clearance<Real> gap = clearance(entry, where.position);
    const WallTerm<Real> term = entry.potential.at(gap.distance, where.diameter);
    return {term.force * gap.normal, term.energy};
  }
  if (entry.kind == External::Kind::tether) {
    const auto along = [&](int axis) {
      return entry.vector[axis] != 0 ? where.from_site[axis] : 0;
    };
    const Vec3<Real> stretch{along(0), along(1), along(2)}, pull = by_axis(entry.vector, stretch);
    return {-pull, dot(pull, stretch) / 2};
  }
  const Vec3<Real> force =
      entry.kind == External::Kind::acceleration ? where.mass * entry.vector : entry.vector;
  return {force, -dot(force, where.unwrapped)};
}

}  // namespace external_detail

/// Calls `visit(wall_number, force, energy)` for every external in order, with zeros where it does
/// not act. `wall_number` is -1 for what is no wall, and the force is that on the particle: NaN
/// behind a wall that diverges.
template <class Real, class Visit>
WARPSTEP_INLINE void for_each_external(const ExternalTerms<Real>& terms,
                                       const Whereabouts<Real>& where, Visit&& visit) {
  for (int index = 0; index < terms.count; ++index) {
    const auto push = external_detail::push(terms.entries[index], where);
    visit(terms.entries[index].wall_number, push.force, push.energy);
  }
}

}  // namespace warpstep::md
