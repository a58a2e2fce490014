#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "warpstep/tune/device.hpp"
#include "warpstep/tune/occupancy.hpp"

#ifdef __CUDACC__
#define WARPSTEP_TUNE_PORTABLE __host__ __device__
#else
#define WARPSTEP_TUNE_PORTABLE
#endif

/// Launches for index spaces. The indices are numbered with the first axis running fastest, and
/// neighbouring threads take neighbouring numbers. So every rank and every extent is coalesced and
/// wastes less than a block, where tiles would waste a margin along each axis.
namespace warpstep::tune {

struct CoverOptions {
  KernelResources kernel{};
  int min_block = 1;
  int max_block = 1024;
  /// Gives up whole warps if that leaves no thread idle. Otherwise blocks are whole warps wherever
  /// the bounds allow, and still leave none idle if a good size divides the items.
  bool prefer_exact = false;
  /// Keeps every block resident, by giving each thread more items.
  bool grid_barrier = false;
};

struct Cover {
  std::array<unsigned, 3> grid{0, 1, 1};  ///< No blocks for no items: launch nothing.
  std::array<unsigned, 3> block{1, 1, 1};
  std::int64_t items = 0;
  std::int64_t items_per_thread = 1;
  double idle_fraction = 0;  ///< The share of threads' turns that have no item.
  Occupancy occupancy;
  double waves = 0;

  [[nodiscard]] bool empty() const { return items == 0; }
  [[nodiscard]] unsigned blocks() const { return grid[0]; }
  [[nodiscard]] unsigned block_size() const { return block[0]; }
};

/// Throws InputError for a negative extent, for more than 2^62 items, and when no block within the
/// bounds can launch.
Cover cover(const GpuDescription& gpu, std::span<const std::int64_t> extents,
            const CoverOptions& options = {});
Cover cover(const GpuDescription& gpu, std::int64_t items, const CoverOptions& options = {});

/// The reason for a cover, in a few plain sentences.
std::string explain(const GpuDescription& gpu, const Cover& cover);

/// Calls `visit(item)` for each item that falls to one of `threads` threads. Kernels call
/// `for_each_item` and `for_each_index` of cuda.hpp, which know their thread.
template <class Visit>
WARPSTEP_TUNE_PORTABLE void for_each_item_of(std::int64_t thread, std::int64_t threads,
                                             std::int64_t items, Visit visit) {
  for (std::int64_t item = thread; item < items; item += threads) visit(item);
}

/// A position in an index space, or its extents. Unlike std::array, it works in a kernel with no
/// compiler flag.
template <std::size_t Rank>
struct Index {
  std::int64_t along[Rank];  // NOLINT(*-avoid-c-arrays)

  WARPSTEP_TUNE_PORTABLE constexpr std::int64_t operator[](std::size_t axis) const {
    return along[axis];
  }
};

/// The position of an item among `extents`.
template <std::size_t Rank>
WARPSTEP_TUNE_PORTABLE constexpr Index<Rank> index_of(std::int64_t item,
                                                      const Index<Rank>& extents) {
  Index<Rank> index{};
  for (std::size_t axis = 0; axis + 1 < Rank; ++axis) {
    index.along[axis] = item % extents[axis];
    item /= extents[axis];
  }
  index.along[Rank - 1] = item;
  return index;
}

}  // namespace warpstep::tune
