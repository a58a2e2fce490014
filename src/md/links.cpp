#include "md/links.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <tuple>

#include "md/potentials.hpp"

namespace warpstep::md {
namespace {

template <class Potential>
LinkPotentialInfo describe() {
  using Values = LinkPotentialInfo::Values;
  static constexpr auto arguments = [](Values values) {
    std::array<double, Potential::parameters.size()> all{};
    std::copy_n(values.begin(), all.size(), all.begin());
    return all;
  };
  const auto coefficients = [](Values values) {
    std::array<double, 6> padded{};
    if constexpr (requires { Potential::coefficients; }) {
      std::ranges::copy(std::apply(Potential::coefficients, arguments(values)), padded.begin());
    } else {
      std::ranges::copy(values, padded.begin());
    }
    return padded;
  };
  LinkPotentialInfo info{Potential::name, Potential::parameters, coefficients, nullptr};
  if constexpr (requires { Potential::scales; }) {
    info.scales = [](Values values) { return std::apply(Potential::scales, arguments(values)); };
  }
  return info;
}

template <class... Potentials>
std::span<const LinkPotentialInfo> describe(LinkPotentials<Potentials...> /*list*/) {
  static const std::array all = {describe<Potentials>()...};
  return all;
}

int place_of(LinkKind kind, const LinkInteraction& link) {
  const std::span<const LinkPotentialInfo> list = link_potentials(kind);
  const auto found = std::ranges::find(list, link.potential, &LinkPotentialInfo::name);
  if (found == list.end() || found->parameters.size() != link.parameters.size()) {
    throw std::invalid_argument("No link potential " + std::string(link.potential) +
                                " takes these parameters.");
  }
  return static_cast<int>(found - list.begin());
}

template <class Real, std::size_t Size>
std::vector<LinkEntry<Real>> entries_of(LinkKind kind, const std::vector<LinkInteraction>& acting,
                                        const Links<Size>& links, const Units& units) {
  if (acting.empty() || links.size() == 0) return {};
  std::vector<LinkEntry<Real>> entries(links.type_names.size(), {{}, -1, 0});
  for (const LinkInteraction& link : acting) {
    LinkEntry<Real> entry{.coefficients = {}, .potential = place_of(kind, link), .next = 0};
    const LinkPotentialInfo& info = link_potentials(kind)[entry.potential];
    std::ranges::transform(
        info.coefficients(in_internal_units(info.parameters, link.parameters, units)),
        entry.coefficients.begin(), [](double value) { return static_cast<Real>(value); });
    if (const LinkEntry<Real> earlier = entries.at(link.type); earlier.potential >= 0) {
      entry.next = static_cast<int>(entries.size());
      entries.push_back(earlier);
    }
    entries[link.type] = entry;
  }
  return entries;
}

template <std::size_t Size>
Rows<Link<Size>> rows_of(const Links<Size>& links, std::size_t particles, Shelf& shelf) {
  if (links.size() == 0) return {};
  return make_rows<Link<Size>>(particles, shelf, [&](auto add) {
    for (std::size_t index = 0; index < links.size(); ++index) {
      const Link<Size> link{links.members[index], links.types[index]};
      for (const std::uint32_t id : link.members) add(id, link);
    }
  });
}

}  // namespace

std::span<const LinkPotentialInfo> link_potentials(LinkKind kind) {
  if (kind == LinkKind::bond) return describe(BondPotentials{});
  return kind == LinkKind::angle ? describe(AnglePotentials{}) : describe(DihedralPotentials{});
}

LinkWiring wire_links(const Topology& topology, std::size_t particles, Shelf& shelf) {
  LinkWiring wiring{.angles = rows_of(topology.angles, particles, shelf),
                    .dihedrals = rows_of(topology.dihedrals, particles, shelf)};
  const Links<2>& bonds = topology.bonds;
  if (bonds.size() == 0) return wiring;

  std::vector<FirstBonds> first_bonds(particles);
  std::vector<std::pair<std::uint32_t, BondEnd>> further;
  const auto attach = [&](std::uint32_t id, BondEnd end) {
    FirstBonds& own = first_bonds.at(id);
    if (own.first.other == BondEnd::nobody) {
      own.first = end;
    } else if (own.second.other == BondEnd::nobody) {
      own.second = end;
    } else {
      further.emplace_back(id, end);
    }
  };
  for (std::size_t index = 0; index < bonds.size(); ++index) {
    const auto [one, other] = bonds.members[index];
    attach(one, {other, bonds.types[index]});
    attach(other, {one, bonds.types[index]});
  }
  wiring.first_bonds = shelf.keep(first_bonds);
  wiring.further_bonds = make_rows<BondEnd>(particles, shelf, [&](auto add) {
    for (const auto& [id, end] : further) add(id, end);
  });
  return wiring;
}

template <class Real>
LinkEntries<Real> link_entries(const Interactions& interactions, const Topology& topology,
                               const Units& units) {
  return {entries_of<Real>(LinkKind::bond, interactions.bonds, topology.bonds, units),
          entries_of<Real>(LinkKind::angle, interactions.angles, topology.angles, units),
          entries_of<Real>(LinkKind::dihedral, interactions.dihedrals, topology.dihedrals, units)};
}

template LinkEntries<float> link_entries(const Interactions&, const Topology&, const Units&);
template LinkEntries<double> link_entries(const Interactions&, const Topology&, const Units&);

std::vector<Scales> scales_of_links(const Interactions& interactions) {
  std::vector<Scales> all;
  for (const LinkInteraction& bond : interactions.bonds) {
    const Scales scales =
        link_potentials(LinkKind::bond)[place_of(LinkKind::bond, bond)].scales(bond.parameters);
    if (scales.length > 0 && scales.energy > 0) all.push_back(scales);
  }
  return all;
}

}  // namespace warpstep::md
