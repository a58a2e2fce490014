#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/portable.hpp"
#include "core/scalar_math.hpp"
#include "core/topology.hpp"
#include "md/interactions.hpp"
#include "md/link_potentials.hpp"
#include "md/rows.hpp"
#include "md/shelf.hpp"
#include "md/state.hpp"
#include "md/terms.hpp"
#include "md/vectors.hpp"

/// Bonds, angles and dihedrals as the engines see them, in internal units. Each particle gathers
/// its own share of each link, in a fixed order, so nothing is scattered.
namespace warpstep::md {

enum class LinkKind : std::uint8_t { bond, angle, dihedral };

/// One member's share of one link.
template <class Real>
struct Pull {
  Vec3<Real> force;
  Vec3<Real> arm;  ///< The sum over the members of arm (x) force is the link's virial.
  Real energy;
};

struct BondEnd {
  static constexpr std::uint32_t nobody = ~std::uint32_t{0};

  std::uint32_t other = nobody;
  std::uint32_t type = 0;
};

/// All that a bead of a chain has, in one load.
struct alignas(16) FirstBonds {
  BondEnd first, second;
};

template <std::size_t Size>
struct Link {
  std::array<std::uint32_t, Size> members;
  std::uint32_t type;
};

/// A view of each particle's links, by id. Value-initialised, it has none.
struct LinkWiring {
  const FirstBonds* first_bonds = nullptr;
  Rows<BondEnd> further_bonds{};
  Rows<Link<3>> angles{};
  Rows<Link<4>> dihedrals{};
};

LinkWiring wire_links(const Topology& topology, std::size_t particles, Shelf& shelf);

/// One potential on one type of link.
template <class Real>
struct alignas(16) LinkEntry {
  std::array<Real, 6> coefficients;
  int potential;  ///< Its place in the list of its kind, or -1.
  int next;       ///< The entry that adds to this one, or 0.
};

/// A view of the first entry for each type, and then those that add to them. Null where no link of
/// that kind has a potential.
template <class Real>
struct LinkTerms {
  const LinkEntry<Real>*bonds = nullptr, *angles = nullptr, *dihedrals = nullptr;

  [[nodiscard]] WARPSTEP_INLINE bool bends() const { return angles || dihedrals; }
  [[nodiscard]] WARPSTEP_INLINE bool any() const { return bonds || bends(); }
};

/// What `LinkTerms` views, by `LinkKind`.
template <class Real>
using LinkEntries = std::array<std::vector<LinkEntry<Real>>, 3>;

template <class Real>
LinkEntries<Real> link_entries(const Interactions& interactions, const Topology& topology,
                               const Units& units);

template <class Real>
LinkTerms<Real> link_terms(const LinkEntries<Real>& entries, Shelf& shelf) {
  return {shelf.keep(entries[0]), shelf.keep(entries[1]), shelf.keep(entries[2])};
}

/// A potential, for code that meets it by name.
struct LinkPotentialInfo {
  using Values = std::span<const double>;  ///< One for each of `parameters`.

  std::string_view name;
  std::span<const Parameter> parameters;
  std::array<double, 6> (*coefficients)(Values);
  Scales (*scales)(Values);  ///< Null but for bonds.
};

std::span<const LinkPotentialInfo> link_potentials(LinkKind kind);

/// The length and the energy of each bond potential that has both, in the user's units.
std::vector<Scales> scales_of_links(const Interactions& interactions);

namespace link_detail {

using namespace vectors;

/// `inverse_reach` is that of `FrameLimits`. A longer bond may no longer join the nearest images.
template <class Real>
WARPSTEP_INLINE bool in_reach(Vec3<Real> bond, Vec3<Real> inverse_reach) {
  const Vec3<Real> scaled = by_axis(bond, inverse_reach);
  return dot(scaled, scaled) < 1;
}

template <class Real>
WARPSTEP_INLINE Real or_nan(bool valid, Real value) {
  return valid ? value : std::numeric_limits<Real>::quiet_NaN();
}

template <class Term, class Measure, class... Coefficients>
constexpr auto coefficient_indices(Term (*)(Measure, Coefficients...)) {
  return std::index_sequence_for<Coefficients...>{};
}

template <class Potential, class Measure, class Real, std::size_t... Index>
WARPSTEP_INLINE auto evaluate_as(Measure measure, const LinkEntry<Real>& entry,
                                 std::index_sequence<Index...>) {
  return Potential::evaluate(measure, entry.coefficients[Index]...);
}

/// The entry's potential at a squared length or an angle.
template <int Place = 0, class First, class... Rest, class Measure, class Real>
WARPSTEP_INLINE auto evaluate(LinkPotentials<First, Rest...>, Measure measure,
                              const LinkEntry<Real>& entry) {
  if constexpr (sizeof...(Rest) > 0) {
    if (entry.potential != Place) {
      return evaluate<Place + 1>(LinkPotentials<Rest...>{}, measure, entry);
    }
  }
  using Indices = decltype(coefficient_indices(&First::template evaluate<Real>));
  return evaluate_as<First>(measure, entry, Indices{});
}

/// The sum of the potentials on a type that has any.
template <class Potentials, class Measure, class Real>
WARPSTEP_INLINE auto evaluate_all(Measure measure, const LinkEntry<Real>* entries,
                                  std::uint32_t type) {
  decltype(evaluate(Potentials{}, measure, *entries)) sum{};
  auto& [energy, derivative] = sum;
  for (const LinkEntry<Real>* entry = entries + type;; entry = entries + entry->next) {
    const auto [its_energy, its_derivative] = evaluate(Potentials{}, measure, *entry);
    energy += its_energy;
    derivative += its_derivative;
    if (entry->next == 0) return sum;
  }
}

template <class Real>
WARPSTEP_INLINE Pull<Real> bond_pull(const LinkEntry<Real>* entries, std::uint32_t type,
                                     Vec3<Real> to_other, Vec3<Real> inverse_reach) {
  const auto term = evaluate_all<BondPotentials>(dot(to_other, to_other), entries, type);
  return {.force = or_nan(in_reach(to_other, inverse_reach), -term.force_over_r) * to_other,
          .arm = Real{-0.5} * to_other,
          .energy = term.energy / 2};
}

template <class Real, class Between>
WARPSTEP_INLINE Pull<Real> angle_pull(const LinkEntry<Real>* entries, const Link<3>& link,
                                      std::uint32_t id, Vec3<Real> inverse_reach,
                                      const Between& between) {
  constexpr Real tiny = std::numeric_limits<Real>::min();
  const Vec3<Real> a = between(link.members[1], link.members[0]);
  const Vec3<Real> b = between(link.members[1], link.members[2]);
  const Real inverse_a = dot(a, a) > tiny ? scalar::reciprocal_sqrt(dot(a, a)) : 0;
  const Real inverse_b = dot(b, b) > tiny ? scalar::reciprocal_sqrt(dot(b, b)) : 0;
  const Vec3<Real> along_a = inverse_a * a, along_b = inverse_b * b;

  // The sine comes from the normal, so it keeps its digits near a straight angle. An angle that is
  // exactly straight has no plane to bend in, and no force.
  const Vec3<Real> normal = cross(along_a, along_b);
  const Real sin2 = dot(normal, normal);
  const Real inverse_sin = sin2 > tiny ? scalar::reciprocal_sqrt(sin2) : 0;
  const Angle<Real> theta{dot(along_a, along_b), sin2 * inverse_sin};
  const auto term = evaluate_all<AnglePotentials>(theta, entries, link.type);

  const bool reaches = in_reach(a, inverse_reach) && in_reach(b, inverse_reach);
  const Vec3<Real> torque = or_nan(reaches, term.slope * inverse_sin) * normal;
  const Vec3<Real> on_first = inverse_a * cross(torque, along_a);
  const Vec3<Real> on_last = inverse_b * cross(along_b, torque);
  const Real energy = term.energy / 3;
  if (id == link.members[0]) return {on_first, a, energy};
  if (id == link.members[2]) return {on_last, b, energy};
  return {-(on_first + on_last), {}, energy};
}

/// The gradient is that of Blondel and Karplus, J. Comput. Chem. 17, 1132 (1996).
template <class Real, class Between>
WARPSTEP_INLINE Pull<Real> dihedral_pull(const LinkEntry<Real>* entries, const Link<4>& link,
                                         std::uint32_t id, Vec3<Real> inverse_reach,
                                         const Between& between) {
  const Vec3<Real> a = between(link.members[0], link.members[1]);
  const Vec3<Real> b = between(link.members[1], link.members[2]);
  const Vec3<Real> c = between(link.members[2], link.members[3]);
  const Vec3<Real> m = cross(a, b), n = cross(b, c);
  const Real b2 = dot(b, b), m2 = dot(m, m), n2 = dot(n, n);

  // Three members in a line span no plane, and the force would grow without bound on the way there.
  // Such a dihedral counts as trans, and has no force.
  constexpr auto least_sin2 = static_cast<Real>(1e-8);
  const bool planes = m2 > least_sin2 * dot(a, a) * b2 && n2 > least_sin2 * dot(c, c) * b2;
  const Real inverse_b = planes ? scalar::reciprocal_sqrt(b2) : 0;
  const Real inverse_m = planes ? scalar::reciprocal_sqrt(m2) : 0;
  const Real inverse_n = planes ? scalar::reciprocal_sqrt(n2) : 0;
  const Real length = b2 * inverse_b;
  const Angle<Real> phi{planes ? dot(m, n) * inverse_m * inverse_n : -1,
                        length * dot(a, n) * inverse_m * inverse_n};
  const auto term = evaluate_all<DihedralPotentials>(phi, entries, link.type);

  const bool reaches =
      in_reach(a, inverse_reach) && in_reach(b, inverse_reach) && in_reach(c, inverse_reach);
  const Real moment = or_nan(reaches, term.slope * length);
  const Vec3<Real> on_first = moment * inverse_m * inverse_m * m;
  const Vec3<Real> on_last = -moment * inverse_n * inverse_n * n;
  const Vec3<Real> passed = inverse_b * inverse_b * (dot(a, b) * on_first - dot(c, b) * on_last);
  const Real energy = term.energy / 4;
  if (id == link.members[0]) return {on_first, -a, energy};
  if (id == link.members[1]) return {-(on_first + passed), {}, energy};
  if (id == link.members[2]) return {passed - on_last, b, energy};
  return {on_last, b + c, energy};
}

}  // namespace link_detail

/// Calls `visit(LinkKind::bond, pull)` for each bond of a particle that has a potential.
/// `towards(other_id)` leads from it to the nearest image of another. The force is NaN for a bond
/// that is out of reach, or past its potential's limit.
template <class Real, class Towards, class Visit>
WARPSTEP_INLINE void for_each_bond_pull(const LinkWiring& wiring, const LinkTerms<Real>& terms,
                                        std::uint32_t id, Vec3<Real> inverse_reach,
                                        const Towards& towards, Visit&& visit) {
  if (terms.bonds == nullptr) return;
  const FirstBonds bonds = wiring.first_bonds[id];
  if (bonds.first.other == BondEnd::nobody) return;
  Rows<BondEnd>::Row further{};
  if (wiring.further_bonds.any()) further = wiring.further_bonds[id];
  // The next partner is fetched a turn ahead, so that a chain's bead waits for memory only once.
  BondEnd end = bonds.first, next = bonds.second;
  Vec3<Real> to_end = towards(end.other);
  Vec3<Real> to_next = towards(next.other == BondEnd::nobody ? end.other : next.other);
  while (end.other != BondEnd::nobody) {
    if (terms.bonds[end.type].potential >= 0) {
      visit(LinkKind::bond, link_detail::bond_pull(terms.bonds, end.type, to_end, inverse_reach));
    }
    end = std::exchange(next, {});
    to_end = to_next;
    if (further.first == further.last) continue;
    next = *further.first++;
    to_next = towards(next.other);
  }
}

/// The same for angles and dihedrals. `between(from_id, to_id)` is only asked about members that
/// are next to each other, so the ends may be more than half the box apart.
template <class Real, class Between, class Visit>
WARPSTEP_INLINE void for_each_bend_pull(const LinkWiring& wiring, const LinkTerms<Real>& terms,
                                        std::uint32_t id, Vec3<Real> inverse_reach,
                                        const Between& between, Visit&& visit) {
  if (terms.angles != nullptr) {
    for (const Link<3>& link : wiring.angles[id]) {
      if (terms.angles[link.type].potential < 0) continue;
      visit(LinkKind::angle,
            link_detail::angle_pull(terms.angles, link, id, inverse_reach, between));
    }
  }
  if (terms.dihedrals != nullptr) {
    for (const Link<4>& link : wiring.dihedrals[id]) {
      if (terms.dihedrals[link.type].potential < 0) continue;
      visit(LinkKind::dihedral,
            link_detail::dihedral_pull(terms.dihedrals, link, id, inverse_reach, between));
    }
  }
}

}  // namespace warpstep::md
