#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/portable.hpp"
#include "core/vec3.hpp"
#include "md/state.hpp"
#include "parallel/communicator.hpp"

/// The frame is cut in two, and each part again, until every rank has a domain. Cuts are planes of
/// constant coordinate, so they follow a frame that tilts or deforms. No cut can change a result.
namespace warpstep::md::ranks {

/// The first 32 bits of a particle's coordinates, counted from the frame's low corner.
using Spot = Vec3<std::uint32_t>;

template <class Integer>
WARPSTEP_INLINE Spot spot_of(const Vec3<Integer>& at) {
  const auto along = [](Integer coordinate) {
    return static_cast<std::uint32_t>(coordinate >> (8 * sizeof(Integer) - 32)) ^ 0x80000000U;
  };
  return {along(at.x), along(at.y), along(at.z)};
}

/// How far around its domain a rank keeps ghosts, in the units of a `Spot`.
using Halo = Vec3<std::uint32_t>;
inline constexpr std::uint32_t whole_frame = 0x80000000;  ///< A halo that misses nothing.

/// The ranks from `first` up to `end`, which share one part of the frame.
struct Branch {
  int first, end;

  [[nodiscard]] WARPSTEP_INLINE bool is_leaf() const { return end - first == 1; }
  /// The first rank above its cut, which no other branch has for its middle.
  [[nodiscard]] WARPSTEP_INLINE int middle() const { return (first + end) / 2; }
  [[nodiscard]] WARPSTEP_INLINE Branch side(bool upper) const {
    return upper ? Branch{middle(), end} : Branch{first, middle()};
  }
};

struct Cut {
  int axis = 0;
  std::uint64_t low = 0, at = 0,
                end = 0;  ///< The lower side is [low, at), and the upper [at, end).

  [[nodiscard]] WARPSTEP_INLINE bool is_below(const Spot& spot) const { return at <= spot[axis]; }

  /// Whether a side's halo holds the spot along this axis, which wraps.
  [[nodiscard]] WARPSTEP_INLINE bool sees(bool upper, const Spot& spot, const Halo& halo) const {
    const std::uint64_t from = upper ? at : low, to = upper ? end : at;
    return static_cast<std::uint32_t>(spot[axis] + halo[axis] - from) <
           to - from + 2 * std::uint64_t{halo[axis]};
  }
};

/// A view of the cuts, each at its branch's `middle`.
struct Domains {
  const Cut* cuts;
  int ranks;
  Halo halo;

  [[nodiscard]] WARPSTEP_INLINE int owner(const Spot& spot) const {
    Branch branch{0, ranks};
    while (!branch.is_leaf()) branch = branch.side(cuts[branch.middle()].is_below(spot));
    return branch.first;
  }

  /// Whether the spot is in a rank's domain or its halo.
  [[nodiscard]] WARPSTEP_INLINE bool sees(int rank, const Spot& spot) const {
    for (Branch branch{0, ranks}; !branch.is_leaf();) {
      const bool upper = rank >= branch.middle();
      if (!cuts[branch.middle()].sees(upper, spot, halo)) return false;
      branch = branch.side(upper);
    }
    return true;
  }

  /// Calls `visit(rank)` for each that `sees` the spot.
  template <class Visit>
  WARPSTEP_INLINE void for_each_seer(const Spot& spot, Visit visit) const {
    std::array<Branch, 32> pending;
    int count = 0;
    for (Branch branch{0, ranks};; branch = pending[--count]) {
      while (!branch.is_leaf()) {
        const Cut& cut = cuts[branch.middle()];
        const bool lower = cut.sees(false, spot, halo);
        if (lower && cut.sees(true, spot, halo)) pending[count++] = branch.side(true);
        branch = branch.side(!lower);
      }
      visit(branch.first);
      if (count == 0) return;
    }
  }
};

/// Which of `count` things is member `number` of a sample of `size`. There is one from each stride,
/// at a place that does not fall in with a lattice's rows.
WARPSTEP_INLINE std::size_t sampled(std::size_t number, std::size_t size, std::size_t count) {
  const std::size_t first = number * count / size, stride = (number + 1) * count / size - first;
  return first + (std::uint64_t{static_cast<std::uint32_t>(number * 0x9E3779B9U)} * stride >> 32);
}

/// Cuts that give each rank about as many particles, each across the axis along which they spread
/// furthest.
std::vector<Cut> first_cuts(const State& state, int ranks);

/// Moves the cuts to where the weights are even. Each rank gives a `sample` of its particles, and
/// the `weight` of each of those. Every rank calls this, and all are left with the same cuts.
void balance(std::vector<Cut>& cuts, std::span<const Spot> sample, std::int64_t weight,
             parallel::Communicator& ranks);

/// Throws InputError if the frame cannot be cut into so many domains as wide as the cutoff.
void check_room_for(int ranks, const State& state, double max_cutoff);

}  // namespace warpstep::md::ranks
