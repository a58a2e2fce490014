#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpstep::tune {

/// The limits of a card. The defaults are those that every card from Turing on shares.
struct GpuDescription {
  std::string name;
  int compute_capability = 0;  ///< 90 for 9.0.
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int blocks_per_multiprocessor = 0;
  std::size_t shared_per_multiprocessor = 0;  ///< Bytes, as are all sizes of memory.
  std::size_t shared_per_block = 0;           ///< The most that a kernel can opt in to.
  std::size_t reserved_shared_per_block = 0;  ///< Taken by the driver on top of the kernel's.
  std::size_t l2_cache = 0;
  std::size_t memory = 0;

  int warp_size = 32;
  int threads_per_block = 1024;
  int registers_per_multiprocessor = 65536;
  int registers_per_block = 65536;
  std::int64_t blocks_per_grid = 2147483647;  ///< Along x.
};

/// "t4", "a100", "rtx3090", "rtx4090", "h100", "h200", "b200".
std::vector<std::string> built_in_gpus();

/// A card that need not be there. Case, spaces and hyphens do not matter. Throws InputError, with
/// the list, for an unknown name.
GpuDescription built_in_gpu(std::string_view name);

/// Asks the driver. Throws Error if there is no such card, or if the library was built without
/// CUDA.
GpuDescription query_gpu(int index);

struct CpuDescription {
  std::string name;
  int threads = 1;                     ///< That this process may run on.
  std::array<std::size_t, 3> cache{};  ///< Bytes of data at levels 1 to 3; zero if unknown.
};

CpuDescription query_cpu();

}  // namespace warpstep::tune
