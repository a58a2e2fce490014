#include "analysis/chain_size.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/geometry.hpp"
#include "warpstep/error.hpp"

namespace warpstep::analysis {
namespace {

using Ids = std::vector<std::uint32_t>;

/// Takes each label for a linear chain in the order of the ids.
void bond_by_labels(Configuration& frame) {
  // LAMMPS gives 0 to particles in no molecule.
  std::unordered_map<std::int32_t, std::uint32_t> latest;
  for (std::uint32_t id = 0; id < frame.molecules.size(); ++id) {
    if (frame.molecules[id] <= 0) continue;
    const auto [member, is_first] = latest.try_emplace(frame.molecules[id], id);
    if (!is_first) frame.topology.bonds.members.push_back({std::exchange(member->second, id), id});
  }
}

/// The particles that bonds join, under the lowest id among them.
std::vector<Ids> bonded_groups(const Configuration& frame) {
  Ids parents(frame.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](std::uint32_t id) {
    while (parents[id] != id) id = parents[id] = parents[parents[id]];
    return id;
  };
  for (const auto& [first, second] : frame.topology.bonds.members) {
    const auto [kept, gone] = std::minmax({root_of(first), root_of(second)});
    parents[gone] = kept;
  }
  std::vector<Ids> groups(frame.size());
  for (std::uint32_t id = 0; id < frame.size(); ++id) groups[root_of(id)].push_back(id);
  return groups;
}

double gyration_squared(const Ids& beads, const std::vector<Vec3d>& positions,
                        const std::vector<double>& masses) {
  double mass = 0;
  double squares = 0;
  Vec3d moment{};
  for (const std::uint32_t id : beads) {
    const double weight = masses.empty() ? 1 : masses[id];
    const Vec3d offset = positions[id] - positions[beads.front()];
    mass += weight;
    moment = moment + weight * offset;
    squares += weight * dot(offset, offset);
  }
  return (squares - dot(moment, moment) / mass) / mass;
}

}  // namespace

void ChainSize::add(Configuration frame, bool has_images) {
  const Links<2>& bonds = frame.topology.bonds;
  const bool bonded = bonds.size() > 0;
  if (!bonded) bond_by_labels(frame);
  if (bonds.size() == 0) {
    throw InputError("there are no bonds and no molecules. Store them with the frames.");
  }
  const std::vector<Vec3d> positions =
      !bonded && has_images ? unwrapped_positions(frame) : whole_positions(frame);
  std::vector<int> bonds_at(frame.size());
  for (const auto& members : bonds.members) {
    for (const std::uint32_t id : members) ++bonds_at[id];
  }

  ++frames_;
  for (Ids& beads : bonded_groups(frame)) {
    if (beads.size() < 2) continue;
    Sums& sums = by_length_[beads.size()];
    ++sums.chains;
    sums.gyration += gyration_squared(beads, positions, frame.masses);
    std::erase_if(beads, [&](std::uint32_t id) { return bonds_at[id] == 2; });
    if (beads.size() != 2 || bonds_at[beads[0]] + bonds_at[beads[1]] != 2) continue;
    const Vec3d span = positions[beads[1]] - positions[beads[0]];
    ++sums.linear_chains;
    sums.end_to_end += dot(span, span);
  }
}

Table ChainSize::table() const {
  Table table = {{"beads"}, {"chains"}, {"gyration_squared"}, {"end_to_end_squared"}};
  for (const auto& [beads, sums] : by_length_) {
    append_row(table, {static_cast<double>(beads), sums.chains / frames_,
                       sums.gyration / sums.chains, sums.end_to_end / sums.linear_chains});
  }
  return table;
}

}  // namespace warpstep::analysis
