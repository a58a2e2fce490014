#include "md/exclusions.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace warpstep::md {
namespace {

using Partners = Rows<std::uint32_t>;

Partners partners_in(const std::vector<std::array<std::uint32_t, 2>>& pairs, std::size_t particles,
                     Shelf& shelf) {
  return make_rows<std::uint32_t>(particles, shelf, [&](auto add) {
    for (const auto& [first, second] : pairs) {
      add(first, second);
      add(second, first);
    }
  });
}

/// Walks outwards along the bonds, so that a ring counts by its shorter way round.
class BondWalk {
 public:
  BondWalk(Partners bonded, const std::array<bool, 3>& wanted, std::size_t particles)
      : bonded_(bonded), wanted_(wanted), reached_(particles) {
    for (std::size_t apart = 0; apart < wanted.size(); ++apart) {
      if (wanted[apart] && bonded.any()) depth_ = apart + 1;
    }
  }

  void add_partners(std::uint32_t id, std::vector<std::uint32_t>& partners) {
    queue_.assign(1, id);
    reached_[id] = true;
    std::size_t next = 0;
    for (std::size_t apart = 0; apart < depth_; ++apart) {
      for (const std::size_t shell_end = queue_.size(); next < shell_end; ++next) {
        for (const std::uint32_t other : bonded_[queue_[next]]) {
          if (reached_[other]) continue;
          reached_[other] = true;
          queue_.push_back(other);
          if (wanted_[apart]) partners.push_back(other);
        }
      }
    }
    for (const std::uint32_t other : queue_) reached_[other] = false;
  }

 private:
  Partners bonded_;
  std::array<bool, 3> wanted_;
  std::size_t depth_ = 0;
  std::vector<bool> reached_;
  std::vector<std::uint32_t> queue_;
};

std::uint32_t span_of(const std::vector<std::int32_t>& labels) {
  std::unordered_map<std::int32_t, std::uint32_t> first_with;
  std::uint32_t span = 0;
  for (std::uint32_t id = 0; id < labels.size(); ++id) {
    if (labels[id] < 0) continue;
    span = std::max(span, id - first_with.try_emplace(labels[id], id).first->second);
  }
  return span;
}

/// LAMMPS gives the label 0 to particles in no molecule, so it counts only if a bond has it.
std::vector<std::int32_t> molecules_of(const Structure& structure) {
  std::vector<std::int32_t> labels = structure.molecules;
  const auto in_zero = [&](const auto& bond) { return labels[bond[0]] == 0; };
  if (!labels.empty() && std::ranges::none_of(structure.topology.bonds.members, in_zero)) {
    std::ranges::replace(labels, 0, -1);
  }
  return labels;
}

}  // namespace

ExclusionList list_exclusions(const Exclusions& exclusions, const Structure& structure,
                              std::size_t particles, Shelf& shelf) {
  ExclusionList list;
  const auto keep_labels = [&](const std::vector<std::int32_t>& labels) {
    list.span = std::max(list.span, span_of(labels));
    return shelf.keep(labels);
  };
  if (exclusions.same_body) list.bodies = keep_labels(structure.bodies);
  if (exclusions.same_molecule) list.molecules = keep_labels(molecules_of(structure));
  if (exclusions.pairs.empty() && structure.topology.bonds.size() == 0) return list;

  HostShelf scratch;
  const Partners listed = partners_in(exclusions.pairs, particles, scratch);
  BondWalk walk(partners_in(structure.topology.bonds.members, particles, scratch),
                exclusions.bonds_apart, particles);
  std::vector<std::size_t> starts = {0};
  std::vector<std::uint32_t> items, row;
  for (std::uint32_t id = 0; id < particles; ++id) {
    row.clear();
    if (listed.any()) row.assign(listed[id].begin(), listed[id].end());
    walk.add_partners(id, row);
    std::ranges::sort(row);
    items.insert(items.end(), row.begin(), std::unique(row.begin(), row.end()));
    starts.push_back(items.size());
    if (items.size() > starts[id] && items.back() > id) {
      list.span = std::max(list.span, items.back() - id);
    }
  }
  if (!items.empty()) list.rows = {shelf.keep(starts), shelf.keep(items)};
  return list;
}

}  // namespace warpstep::md
