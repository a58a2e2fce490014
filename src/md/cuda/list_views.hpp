#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "core/vec3.hpp"
#include "md/exclusions.hpp"
#include "md/geometry.hpp"

/// What the kernels see of the neighbour list. The host owns it, in list_store.hpp. A list may hold
/// more than is needed, so it is built in single precision whatever the precision of the forces.
namespace warpstep::md::cuda {

inline constexpr std::uint32_t warp_size = 32;
inline constexpr int max_tiers = 6;

/// A rank's count of particles wavers, and taking memory anew stops the card.
constexpr std::size_t with_headroom(std::size_t count) { return count + count / 16 + 1; }

enum class ListMethod : std::uint8_t { none, all_pairs, binned };

/// Cells are thin along x and stored along x, so the candidates around a particle are a few
/// unbroken runs of memory.
struct CellGrid {
  Vec3<std::uint32_t> cells;
  std::uint32_t first_cell;
  /// The frame is wrapped onto the grid this many times along each axis, so that the table follows
  /// the particles and not the volume. Distant particles may share a cell, and fail the range test.
  Vec3<std::uint64_t> folds;
  /// A *mark* is a position in a byte for each axis, with the frame wrapped this many times.
  Vec3<std::uint64_t> mark_folds;
  Vec3<float> cells_per_length;
  float marks_per_length;  ///< At most, in any direction.
  float row_density;       ///< The mean number of particles in a unit length of a row.
};

/// Particles of like size. They are one run of the sorted particles, with a grid and lists to suit.
///
/// A particle's entries go to its lanes in turn, four at a time, and it pads the last quad with
/// itself. A warp's worth of particles is a tile, and each round of a tile's quads is stored
/// together, to be fetched in one coalesced load.
struct Tier {
  std::uint32_t begin, count;
  std::uint32_t lane_bits;   ///< log2 of the lanes that share a particle's forces.
  std::uint32_t build_bits;  ///< log2 of the lanes that share the search for its neighbours.
  std::uint32_t rounds;      ///< That a tile has room for.
  float cell_cutoff;         ///< What its cells are sized for, less the skin.
  float longest_cutoff;      ///< With any particle.
  std::uint32_t* entries;
  CellGrid grid;

  /// Entries for each particle.
  [[nodiscard]] WARPSTEP_INLINE std::uint32_t capacity() const { return 4 * rounds << lane_bits; }
  /// That all its tiles have room for.
  [[nodiscard]] std::size_t quads() const {
    return ((count >> (5 - lane_bits)) + std::size_t{1}) * rounds * warp_size;
  }
};

/// Nothing interacts beyond base + per_diameter * the diameters that are still to be counted.
/// `base` is minus infinity for what never does.
struct alignas(8) Cutoff {
  float base, per_diameter;

  [[nodiscard]] WARPSTEP_INLINE float with(float diameters) const {
    return std::fma(per_diameter, diameters, base);
  }
  bool operator==(const Cutoff&) const = default;
};

struct alignas(8) CellPlace {
  std::uint32_t cell, rank;
};

/// The arrays of a counting sort by tier and cell.
struct CellTable {
  static constexpr std::uint32_t max_chunks = 1024;
  /// The search reads this far past the last mark, and ignores what it finds.
  static constexpr std::uint32_t overrun = 8;

  std::uint32_t cells;
  std::uint32_t chunk_bits;     ///< log2 of the cells that one warp scans.
  std::uint32_t* counts;        ///< Zero between sorts.
  std::uint32_t* chunk_counts;  ///< Likewise.
  std::uint32_t* starts;        ///< One more than there are cells.
  CellPlace* places;            ///< For each particle.
  std::uint32_t* marks;         ///< Likewise.
};

/// See audit.cuh. Value-initialised, the first stray ends a list.
struct Audit {
  std::uint32_t most_strays;  ///< With more, a rebuild is cheaper.
  float longest_travel;       ///< From an anchor. Beyond it, images might be confused.
  std::uint32_t* strays;      ///< Those of the last step.
};

struct alignas(16) NeighborList {
  ListMethod method;
  bool by_type;       ///< Whether particles are sorted by type, and not by cell.
  bool deforms;       ///< Then the skin and the grids are fitted anew at each rebuild.
  std::uint32_t key;  ///< Changes when the host wants the list built anew.
  double max_cutoff;
  double wanted_skin, skin;
  /// In a fixed frame, a particle further than this from its anchor is a stray.
  float stale2;
  Audit audit;
  Triangular<float> metric;

  int types;
  /// At type * types + other type, with both diameters to count. Null if all are `max_cutoff`.
  const Cutoff* pair_cutoffs;
  /// At type * tier_count + tier, with the particle's own diameter to count. Null likewise.
  const Cutoff* tier_cutoffs;
  bool sized;                   ///< Whether any cutoff follows the diameters.
  const std::uint8_t* tier_of;  ///< By id. Null if there is one tier.
  ExclusionList exclusions;

  std::uint32_t* counts;   ///< For each particle.
  std::uint32_t* longest;  ///< For each tier, of the lists that overflowed.
  CellTable table;
  int tier_count;
  std::array<Tier, max_tiers> tiers;  ///< Those with the longest lists first.

  /// The threads that the forces, or a rebuild, can keep busy.
  [[nodiscard]] std::int64_t force_threads() const { return threads(&Tier::lane_bits); }
  [[nodiscard]] std::int64_t build_threads() const { return threads(&Tier::build_bits); }

  /// The tiers' stand one after another.
  [[nodiscard]] std::size_t quads() const {
    std::size_t total = 0;
    for (const Tier& tier : tiers) total += tier.quads();
    return total;
  }

 private:
  [[nodiscard]] std::int64_t threads(std::uint32_t Tier::*bits) const {
    std::int64_t total = 0;
    for (const Tier& tier : tiers) {
      total += ((std::int64_t{tier.count} << tier.*bits) + warp_size - 1) / warp_size * warp_size;
    }
    return total;
  }
};

/// The list as it was last built. Value-initialised, there is none.
struct ListClock {
  std::uint32_t key;
  std::int64_t step;
  double wanted_skin, skin;
  Edges frame;
  Triangular<float> metric;  ///< Of that frame.

  /// For a frame that deforms: whether a pair may be missed in the `present` one, when the largest
  /// squared distance from an anchor, under `metric`, is `travel2`.
  [[nodiscard]] WARPSTEP_INLINE bool outrun(const NeighborList& list, const Edges& present,
                                            double travel2) const {
    // With no list, anchors are still needed to count images.
    const double length = list.method == ListMethod::none
                              ? smallest_width(frame) / 4
                              : leash(frame, present, skin, list.max_cutoff);
    return !(length >= 0 && travel2 <= length * length);
  }
};

}  // namespace warpstep::md::cuda
