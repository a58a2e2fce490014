#include "md/ranks/deal.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "md/ranks/host_machine.hpp"
#include "md/ranks/roster.hpp"
#include "parallel/equal_share.hpp"

namespace warpstep::md::ranks {
namespace {

template <class T>
std::optional<std::vector<T>> copy_of(const T* values, std::size_t count) {
  if (values == nullptr) return std::nullopt;
  return std::vector<T>(values, values + count);
}

std::vector<std::uint32_t> with_mates(std::size_t first, std::size_t end, const LinkWiring& links) {
  std::vector<std::uint32_t> names;
  for (auto id = static_cast<std::uint32_t>(first); id < end; ++id) {
    names.push_back(id);
    any_mate(links, id, [&](std::uint32_t mate) {
      if (mate < first || mate >= end) names.push_back(mate);
      return false;
    });
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

template <class Real>
Roster<Real> roster_of(const std::vector<std::uint32_t>& chosen, const State& state,
                       const Wiring<Real>& wiring) {
  HostMachine host(1);
  const Indices names = HostMachine::upload(chosen);
  Roster<Real> roster{
      .names = {},  // They go ahead of it.
      .records = HostMachine::make<Record<Real>>(chosen.size()),
      .diameters = state.diameters.empty() ? Array<Real>() : HostMachine::make<Real>(chosen.size()),
      .roles = pick(host, wiring.roles, names),
      .sites = pick(host, wiring.sites, names),
      .headings = pick(host, wiring.headings[0], names),
      .bodies = pick(host, wiring.exclusions.bodies, names),
      .molecules = pick(host, wiring.exclusions.molecules, names),
      .first_bonds = pick(host, wiring.links.first_bonds, names),
      .further_bonds = pick(host, wiring.links.further_bonds, names),
      .angles = pick(host, wiring.links.angles, names),
      .dihedrals = pick(host, wiring.links.dihedrals, names),
      .exclusions = pick(host, wiring.exclusions.rows, names)};
  for (std::size_t slot = 0; slot < chosen.size(); ++slot) {
    const std::uint32_t id = chosen[slot];
    const auto [x, y, z] = state.coordinates[id];
    roster.records.data()[slot] = {
        {narrow_coordinate<Real>(x), narrow_coordinate<Real>(y), narrow_coordinate<Real>(z)},
        vec_cast<Real>(state.velocities[id]),
        static_cast<Real>(state.masses[id]),
        state.images[id],
        state.types[id]};
    if (!state.diameters.empty())
      roster.diameters.data()[slot] = static_cast<Real>(state.diameters[id]);
  }
  return roster;
}

template <class Real>
void deal_in(const Setting& setting, int ranks,
             const std::function<void(int, parallel::Message)>& give) {
  HostShelf shelf;
  const Wiring<Real> wiring = make_wiring<Real>(setting, shelf);
  for (int rank = 0; rank < ranks; ++rank) {
    const auto [first, end] = parallel::equal_share(setting.state.size(), rank, ranks);
    const std::vector<std::uint32_t> names = with_mates(first, end, wiring.links);
    std::vector<std::uint32_t> owned(end - first);
    std::iota(owned.begin(), owned.end(), std::ranges::lower_bound(names, first) - names.begin());

    parallel::Message share =
        parallel::Message::of(setting.state.size(), wiring.exclusions.span,
                              copy_of(wiring.pair_drags, setting.stage.bath.gamma.size()),
                              copy_of(wiring.drives, setting.stage.propulsion.size()),
                              std::optional(owned), std::optional(names));
    Roster<Real> roster = roster_of(names, setting.state, wiring);
    Roster<Real>::for_each_column(roster, [&](auto& column) {
      column.for_each_array([&](auto& array) {
        share.put(copy_of(array.data(), array.size()));
        array = {};
      });
    });
    give(rank, std::move(share));
  }
}

}  // namespace

void deal(const Setting& setting, int ranks,
          const std::function<void(int, parallel::Message)>& give) {
  (setting.state.precision == Precision::mixed ? deal_in<float> : deal_in<double>)(setting, ranks,
                                                                                   give);
}

}  // namespace warpstep::md::ranks
