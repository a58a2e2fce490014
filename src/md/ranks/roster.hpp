#pragma once

#include <cstdint>

#include "core/fixed_point.hpp"
#include "md/ranks/arrays.hpp"
#include "md/wiring.hpp"

namespace warpstep::md::ranks {

/// What an engine keeps of a particle in its own order, on its way to or from there.
template <class Real>
struct Record {
  Vec3<Fixed<Real>> at;
  Vec3<Real> velocity;
  Real mass;
  Vec3i image;
  std::uint32_t type;
};

/// All that travels with the particles of a rank: its own, and the ghosts of others'.
///
/// A particle's *name* is its id in the whole system. Its *slot* is its place here, and serves the
/// engine as its id. Names ascend, so the smallest slot has the smallest name.
template <class Real>
struct Roster {
  Indices names;
  Array<Record<Real>> records;  ///< Only while the particles change hands.
  Array<Real> diameters;

  // As in `Wiring`, with partners by name.
  Array<Role<Real>> roles;
  Array<Vec3<std::int64_t>> sites;
  Array<Vec3<Real>> headings;
  Array<std::int32_t> bodies, molecules;
  Array<FirstBonds> first_bonds;
  Lists<BondEnd> further_bonds;
  Lists<Link<3>> angles;
  Lists<Link<4>> dihedrals;
  Lists<std::uint32_t> exclusions;

  /// Calls `visit(column)` for each Array and Lists, in use or not, but the names.
  template <class Self, class Visit>
  static void for_each_column(Self& roster, Visit visit) {
    auto& [names, records, diameters, roles, sites, headings, bodies, molecules, first_bonds,
           further_bonds, angles, dihedrals, exclusions] = roster;
    visit(records), visit(diameters), visit(roles), visit(sites), visit(headings), visit(bodies);
    visit(molecules), visit(first_bonds), visit(further_bonds), visit(angles), visit(dihedrals);
    visit(exclusions);
  }
};

/// Calls `test(id)` for the members of a particle's links until one passes. It may meet itself, and
/// others more than once.
template <class Test>
WARPSTEP_INLINE bool any_mate(const LinkWiring& links, std::uint32_t id, Test test) {
  if (links.first_bonds != nullptr) {
    const auto [first, second] = links.first_bonds[id];
    if (first.other != BondEnd::nobody && test(first.other)) return true;
    if (second.other != BondEnd::nobody && test(second.other)) return true;
  }
  if (links.further_bonds.any()) {
    for (const BondEnd& end : links.further_bonds[id]) {
      if (test(end.other)) return true;
    }
  }
  const auto any_member = [&](const auto& rows) {
    if (!rows.any()) return false;
    for (const auto& link : rows[id]) {
      for (const std::uint32_t member : link.members) {
        if (test(member)) return true;
      }
    }
    return false;
  };
  return any_member(links.angles) || any_member(links.dihedrals);
}

}  // namespace warpstep::md::ranks
