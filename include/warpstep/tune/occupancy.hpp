#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "warpstep/tune/device.hpp"

namespace warpstep::tune {

/// What a kernel takes from a multiprocessor. `kernel_resources` in cuda.hpp reads it from a
/// kernel.
struct KernelResources {
  int registers = 32;                 ///< For each thread.
  std::size_t shared = 0;             ///< Bytes for each block, static and dynamic together.
  std::size_t shared_per_thread = 0;  ///< Bytes more for each thread of the block.
  int max_block = 1024;               ///< The kernel's launch bound.
};

enum class Resource : std::uint8_t { threads, blocks, registers, shared_memory };

/// "threads", "blocks", "registers" or "shared memory".
std::string to_string(Resource resource);

/// How much of a kernel a card holds at once.
struct Occupancy {
  int blocks_per_multiprocessor = 0;
  std::int64_t resident_blocks = 0;  ///< On the whole card.
  double fraction = 0;               ///< Resident warps over the most that the card could hold.
  Resource limit = Resource::threads;

  [[nodiscard]] bool can_launch() const { return resident_blocks > 0; }
  /// A grid barrier waits for every block, so all must be resident together.
  [[nodiscard]] bool fits_grid_barrier(std::int64_t blocks) const {
    return blocks <= resident_blocks;
  }
  /// How many times `blocks` fill the card; infinite if the kernel cannot launch.
  [[nodiscard]] double waves(std::int64_t blocks) const;
};

Occupancy occupancy(const GpuDescription& gpu, const KernelResources& kernel, int block_size);

/// "8 blocks on each multiprocessor, 100% occupancy, limited by threads".
std::string to_string(const Occupancy& occupancy);

}  // namespace warpstep::tune
