#include "md/particle_energies.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "md/externals.hpp"
#include "md/host_pairs.hpp"
#include "md/links.hpp"
#include "md/staging.hpp"
#include "md/tail.hpp"

namespace warpstep::md {
namespace {

/// For a particle of each type, in the user's units.
std::vector<double> tail_shares(const State& state, const Interactions& interactions,
                                std::size_t types) {
  std::vector<double> counts(types), shares(types);
  for (const std::uint32_t type : state.types) ++counts[type];
  const double volume = state.box.scaled(state.units.length).volume();
  for (const PairInteraction& pair : interactions.pairs) {
    if (!pair.tail || pair.cutoff == 0) continue;
    const double half = tail_of(pair, state.box.dimensions).energy / volume / 2;
    shares[pair.first_type] += half * counts[pair.second_type];
    if (pair.first_type != pair.second_type)
      shares[pair.second_type] += half * counts[pair.first_type];
  }
  return shares;
}

class EnergyShares {
 public:
  EnergyShares(const State& state, const Structure& structure, const Stage& stage)
      : state_(state),
        interactions_(interactions_at(state, stage)),
        table_(interactions_.pairs, structure.type_names.size(), state,
               needs_of(stage, state.units)),
        pairs_(state, structure, stage.exclusions, table_),
        wiring_(wire_links(structure.topology, state.size(), shelf_)),
        links_(link_terms(link_entries<double>(interactions_, structure.topology, state.units),
                          shelf_)),
        externals_(external_terms(external_entries<double>(interactions_, state.units), shelf_)),
        tails_(tail_shares(state, interactions_, structure.type_names.size())) {}

  [[nodiscard]] double of(std::uint32_t id) const {
    double energy = 0;
    if (table_.max_cutoff > 0) {
      pairs_.for_each_neighbor(
          id, [&](std::uint32_t other, double r2) { energy += pairs_.energy(id, other, r2) / 2; });
    }
    const auto add = [&](LinkKind /*kind*/, const Pull<double>& pull) { energy += pull.energy; };
    const auto between = [&](std::uint32_t from, std::uint32_t to) {
      return pairs_.between(from, to);
    };
    const auto towards = [&](std::uint32_t other) { return between(id, other); };
    for_each_bond_pull(wiring_, links_, id, Vec3d{}, towards, add);
    for_each_bend_pull(wiring_, links_, id, Vec3d{}, between, add);
    for_each_external(externals_, whereabouts_of(id),
                      [&](int /*wall*/, const Vec3d& /*force*/, double term) { energy += term; });
    return energy * state_.units.energy() + tails_[state_.types[id]];
  }

 private:
  [[nodiscard]] Whereabouts<double> whereabouts_of(std::uint32_t id) const {
    const Box& frame = state_.frame;
    const Vec3<std::int64_t>& at = state_.coordinates[id];
    const Vec3d position = state_.frame_centre + frame.to_position(0x1p-64 * vec_cast<double>(at));
    const Vec3<std::int64_t>& site = state_.sites.empty() ? at : state_.sites[id];
    return {.position = position,
            .unwrapped = position + frame.to_position(vec_cast<double>(state_.images[id])),
            .from_site = update::separation(make_metric<double>(edges_of(frame), 64), site, at),
            .groups = state_.groups.empty() ? 0 : state_.groups[id],
            .mass = state_.masses[id],
            .diameter = pairs_.diameter(id)};
  }

  const State& state_;
  Interactions interactions_;
  PairTable table_;
  HostPairs pairs_;
  HostShelf shelf_;
  LinkWiring wiring_;
  LinkTerms<double> links_;
  ExternalTerms<double> externals_;
  std::vector<double> tails_;
};

}  // namespace

std::vector<double> particle_energies(const State& state, const Structure& structure,
                                      const Stage& stage, int threads,
                                      const std::function<bool()>& stops) {
  constexpr std::size_t between_looks = 16'384;
  const EnergyShares shares(state, structure, stage);
  std::vector<double> energies(state.size());
  for (std::size_t first = 0; first < state.size(); first += between_looks) {
    if (stops()) return {};
    const std::size_t end = std::min(first + between_looks, state.size());
#pragma omp parallel for num_threads(threads) schedule(dynamic, 256)
    for (std::size_t id = first; id < end; ++id)
      energies[id] = shares.of(static_cast<std::uint32_t>(id));
  }
  return energies;
}

}  // namespace warpstep::md
