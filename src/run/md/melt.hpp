#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/configuration.hpp"
#include "run/field.hpp"

namespace warpstep::run {

/// Bead-spring chains as random walks that do not fold back. They overlap freely.
struct Melt {
  /// So many beads of one type.
  struct Block {
    std::uint32_t type = 0;
    std::int64_t beads = 1;
  };

  std::int64_t chains = 0;
  std::int64_t chain_length = 0;
  double bond_length = 0;
  double min_angle = 0;        ///< At a bead, between its two bonds: pi is straight.
  std::vector<Block> pattern;  ///< Repeated along each chain, from its first bead.
  bool angles = false;
  bool dihedrals = false;

  [[nodiscard]] double size() const {
    return static_cast<double>(chains) * static_cast<double>(chain_length);
  }
  /// Chain by chain.
  [[nodiscard]] std::vector<std::uint32_t> types() const;
  /// No links, but the names of their types: those of their beads, like "A-B".
  [[nodiscard]] Topology link_types(const std::vector<std::string>& type_names) const;
  /// Gives positions, images, molecules and links to a start that has its box and type names.
  void build(Configuration& start, std::uint64_t seed) const;
};

Melt read_melt(const Field& table, const Field& chains, const std::vector<std::string>& type_names);

/// Refuses bonds of half the box or more.
void check_bond_length(const Field& table, const Box& box, const Melt& melt);

}  // namespace warpstep::run
