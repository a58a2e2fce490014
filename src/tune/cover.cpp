#include "warpstep/tune/cover.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "tune/arithmetic.hpp"
#include "warpstep/error.hpp"

namespace warpstep::tune {
namespace {

/// Leaves room to add a grid's worth of threads to any item.
constexpr std::int64_t max_items = std::int64_t{1} << 62;

std::int64_t count_items(std::span<const std::int64_t> extents) {
  if (std::ranges::any_of(extents, [](std::int64_t extent) { return extent < 0; })) {
    throw InputError(fmt::format("The index space {} has a negative extent. Use 0 or more.",
                                 fmt::join(extents, "x")));
  }
  if (std::ranges::find(extents, 0) != extents.end()) return 0;
  std::int64_t items = 1;
  for (const std::int64_t extent : extents) {
    if (extent > max_items / items) {
      throw InputError(fmt::format("The index space {} has more than 2^62 items. Split it.",
                                   fmt::join(extents, "x")));
    }
    items *= extent;
  }
  return items;
}

Cover cover_with(const GpuDescription& gpu, std::int64_t items, const CoverOptions& options,
                 int block_size, const Occupancy& held) {
  Cover result{.block = {static_cast<unsigned>(block_size), 1, 1}, .occupancy = held};
  if (items == 0) return result;
  const std::int64_t turns = divide_up<std::int64_t>(items, block_size);
  result.items = items;
  result.items_per_thread =
      divide_up(turns, options.grid_barrier ? held.resident_blocks : gpu.blocks_per_grid);
  const std::int64_t blocks = divide_up(turns, result.items_per_thread);
  const std::int64_t places = blocks * block_size * result.items_per_thread;
  result.grid[0] = static_cast<unsigned>(blocks);
  result.idle_fraction = static_cast<double>(places - items) / static_cast<double>(places);
  result.waves = held.waves(blocks);
  return result;
}

/// 256 threads, or fewer if the blocks would then not reach every multiprocessor.
int natural_block_size(const GpuDescription& gpu, std::int64_t items) {
  int size = 256;
  while (size > 2 * gpu.warp_size && items / size < gpu.multiprocessors) size /= 2;
  return size;
}

/// Lower is better. The unit is a factor of two away from the natural block size.
double demerit(const GpuDescription& gpu, const Cover& cover, bool prefer_exact) {
  const double size = cover.block_size();
  const double lanes = round_up(static_cast<int>(cover.block_size()), gpu.warp_size);
  // Occupancy beyond what the items can fill is worth nothing.
  const double card = static_cast<double>(gpu.multiprocessors) * gpu.threads_per_multiprocessor;
  const double busy = std::min(cover.occupancy.fraction * size / lanes,
                               static_cast<double>(std::max<std::int64_t>(cover.items, 1)) / card);
  const double tail = prefer_exact ? 8 : 0.9;
  return std::abs(std::log2(size / natural_block_size(gpu, cover.items))) - (6 * std::log2(busy)) +
         (8 * (1 - (size / lanes))) + (cover.idle_fraction > 0 ? tail : 0) +
         (cover.idle_fraction >= 0.1 ? 0.5 : 0);
}

}  // namespace

Cover cover(const GpuDescription& gpu, std::span<const std::int64_t> extents,
            const CoverOptions& options) {
  const std::int64_t items = count_items(extents);
  const int smallest = std::max(options.min_block, 1);
  const int ceiling = std::min(gpu.threads_per_block, options.kernel.max_block);
  const int largest = std::min(options.max_block, ceiling);
  if (smallest > largest) {
    throw InputError(fmt::format(
        "No block has at least {} and at most {} threads on {}. Use bounds from 1 to {}, the "
        "smaller first.",
        options.min_block, options.max_block, gpu.name, ceiling));
  }

  std::vector<Cover> candidates;
  const auto consider = [&](int size) {
    const Occupancy held = occupancy(gpu, options.kernel, size);
    if (held.can_launch()) candidates.push_back(cover_with(gpu, items, options, size, held));
  };
  for (int size = round_up(smallest, gpu.warp_size); size <= largest; size += gpu.warp_size) {
    consider(size);
  }
  const bool whole_warps_fit = !candidates.empty();
  if (!whole_warps_fit || options.prefer_exact) {
    for (int size = smallest; size <= largest; ++size) {
      if (!whole_warps_fit || (size > gpu.warp_size && items % size == 0)) consider(size);
    }
  }
  if (candidates.empty()) {
    throw InputError(fmt::format(
        "Even a block of {} thread{} takes more {} than {} has for one. Ask for less, or allow "
        "smaller blocks.",
        smallest, smallest == 1 ? "" : "s",
        to_string(occupancy(gpu, options.kernel, smallest).limit), gpu.name));
  }
  return *std::ranges::min_element(candidates, {}, [&](const Cover& candidate) {
    return demerit(gpu, candidate, options.prefer_exact);
  });
}

Cover cover(const GpuDescription& gpu, std::int64_t items, const CoverOptions& options) {
  return cover(gpu, std::span(&items, 1), options);
}

std::string explain(const GpuDescription& gpu, const Cover& cover) {
  if (cover.empty()) return "There are no items, so nothing is launched.";
  std::string text = fmt::format(
      "Threads take the items in order, first axis fastest, in blocks of {}", cover.block_size());
  text += cover.idle_fraction > 0 ? " with a guarded tail." : " with none idle.";
  if (cover.items_per_thread > 1) {
    text += fmt::format(" Each takes up to {}, since more blocks would not fit.",
                        cover.items_per_thread);
  }
  if (std::int64_t{cover.blocks()} < gpu.multiprocessors && cover.items_per_thread == 1) {
    text += fmt::format(
        " So few items reach only {} of the {} multiprocessors; to fill the card, give each item "
        "several threads.",
        cover.blocks(), gpu.multiprocessors);
  }
  return text + fmt::format(" There is room for {}, so the launch makes {:.3g} waves.",
                            to_string(cover.occupancy), cover.waves);
}

}  // namespace warpstep::tune
