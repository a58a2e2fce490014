#pragma once

#include <cstdint>

#include "md/ranks/roster.hpp"

/// A roster's links and exclusions, with slots in the place of names.
namespace warpstep::md::ranks {

struct Directory {
  const std::uint32_t* names;
  std::uint32_t count;

  /// The slot of a partner of `own`, or `own` itself if the partner is not here. An owned
  /// particle's links are always whole, and a ghost's are never followed.
  [[nodiscard]] WARPSTEP_INLINE std::uint32_t slot_of(std::uint32_t name, std::uint32_t own) const {
    const std::uint32_t guess = own + (name - names[own]);  // Right along a chain.
    if (guess < count && names[guess] == name) return guess;
    const std::uint32_t slot = first_from(names, count, name);
    return slot < count && names[slot] == name ? slot : own;
  }

  [[nodiscard]] WARPSTEP_INLINE BondEnd find(BondEnd end, std::uint32_t own) const {
    return {end.other == BondEnd::nobody ? end.other : slot_of(end.other, own), end.type};
  }

  template <std::size_t Size>
  [[nodiscard]] WARPSTEP_INLINE Link<Size> find(Link<Size> link, std::uint32_t own) const {
    for (std::uint32_t& member : link.members) member = slot_of(member, own);
    return link;
  }
};

template <class Machine>
Array<FirstBonds> find_bonds(Machine& machine, Directory directory, const FirstBonds* named) {
  if (named == nullptr) return {};
  Array<FirstBonds> found = machine.template make<FirstBonds>(directory.count);
  FirstBonds* to = found.data();
  machine.for_each(directory.count, [=] WARPSTEP_EACH(std::uint32_t own) {
    to[own] = {directory.find(named[own].first, own), directory.find(named[own].second, own)};
  });
  return found;
}

template <class Machine, class Item>
Array<Item> find_links(Machine& machine, Directory directory, const Lists<Item>& lists) {
  if (!lists.items.in_use()) return {};
  Array<Item> found = machine.template make<Item>(lists.items.size());
  Item* to = found.data();
  const Rows<Item> named = lists.view();
  machine.for_each(directory.count, [=] WARPSTEP_EACH(std::uint32_t own) {
    for (const Item& item : named[own]) to[&item - named.items] = directory.find(item, own);
  });
  return found;
}

/// The last partner that is here stands in for those that are not, so a row still ascends.
template <class Machine>
Indices find_exclusions(Machine& machine, Directory directory, const Lists<std::uint32_t>& lists) {
  if (!lists.items.in_use()) return {};
  Indices found = machine.template make<std::uint32_t>(lists.items.size());
  std::uint32_t* to = found.data();
  const Rows<std::uint32_t> named = lists.view();
  machine.for_each(directory.count, [=] WARPSTEP_EACH(std::uint32_t own) {
    std::size_t next = named.starts[own];
    std::uint32_t last = own;
    for (const std::uint32_t name : named[own]) {
      const std::uint32_t slot = directory.slot_of(name, own);
      if (slot != own) to[next++] = last = slot;
    }
    while (next < named.starts[own + 1]) to[next++] = last;
  });
  return found;
}

/// The items of a roster's lists, row for row.
struct Partners {
  Partners() = default;

  template <class Machine, class Real>
  Partners(Machine& machine, const Roster<Real>& roster) {
    const Directory directory{roster.names.data(), static_cast<std::uint32_t>(roster.names.size())};
    first_bonds = find_bonds(machine, directory, roster.first_bonds.data());
    further_bonds = find_links(machine, directory, roster.further_bonds);
    angles = find_links(machine, directory, roster.angles);
    dihedrals = find_links(machine, directory, roster.dihedrals);
    exclusions = find_exclusions(machine, directory, roster.exclusions);
  }

  template <class Real>
  [[nodiscard]] LinkWiring links(const Roster<Real>& roster) const {
    return {first_bonds.data(),
            {roster.further_bonds.starts.data(), further_bonds.data()},
            {roster.angles.starts.data(), angles.data()},
            {roster.dihedrals.starts.data(), dihedrals.data()}};
  }

  [[nodiscard]] std::size_t bytes() const {
    return first_bonds.bytes() + further_bonds.bytes() + angles.bytes() + dihedrals.bytes() +
           exclusions.bytes();
  }

  Array<FirstBonds> first_bonds;
  Array<BondEnd> further_bonds;
  Array<Link<3>> angles;
  Array<Link<4>> dihedrals;
  Indices exclusions;
};

}  // namespace warpstep::md::ranks
