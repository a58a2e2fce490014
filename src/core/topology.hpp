#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace warpstep {

/// Bonds, angles or dihedrals: rows of particle ids, each with a type.
template <std::size_t Size>
struct Links {
  std::vector<std::string> type_names{};  ///< Those declared, used or not.
  std::vector<std::uint32_t> types{};     ///< Indices into `type_names`.
  std::vector<std::array<std::uint32_t, Size>> members{};

  [[nodiscard]] std::size_t size() const { return members.size(); }
  bool operator==(const Links&) const = default;
};

/// A link's members are distinct particles, in order along the chain.
struct Topology {
  Links<2> bonds{};
  Links<3> angles{};
  Links<4> dihedrals{};

  [[nodiscard]] bool empty() const { return bonds.size() + angles.size() + dihedrals.size() == 0; }
  bool operator==(const Topology&) const = default;

  /// Calls `visit(name, links)` for "bond", "angle" and "dihedral".
  template <class Self, class Visit>
  static void for_each_kind(Self& topology, Visit visit) {
    visit("bond", topology.bonds);
    visit("angle", topology.angles);
    visit("dihedral", topology.dihedrals);
  }
};

}  // namespace warpstep
