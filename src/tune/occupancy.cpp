#include "warpstep/tune/occupancy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "tune/arithmetic.hpp"

namespace warpstep::tune {
namespace {

// How the hardware deals out registers, which the driver does not report: a multiprocessor has four
// schedulers, each with a quarter of the registers, and a warp takes its share from one of them.
constexpr int schedulers = 4;
constexpr int register_unit = 256;
constexpr int max_registers_per_thread = 256;

constexpr int unlimited = std::numeric_limits<int>::max();

int blocks_by_registers(const GpuDescription& gpu, int registers, int warps) {
  if (registers <= 0) return unlimited;
  if (registers > max_registers_per_thread) return 0;
  const int per_warp = round_up(registers * gpu.warp_size, register_unit);
  if (per_warp * round_up(warps, schedulers) > gpu.registers_per_block) return 0;
  return gpu.registers_per_multiprocessor / schedulers / per_warp * schedulers / warps;
}

int blocks_by_shared_memory(const GpuDescription& gpu, const KernelResources& kernel,
                            int block_size) {
  // Each part is checked alone first, so that their sum cannot wrap.
  if (std::max(kernel.shared, kernel.shared_per_thread) > gpu.shared_per_block) return 0;
  const std::size_t asked =
      kernel.shared + (kernel.shared_per_thread * static_cast<std::size_t>(block_size));
  if (asked > gpu.shared_per_block) return 0;
  const std::size_t unit = gpu.compute_capability >= 80 ? 128 : 256;
  const std::size_t taken = round_up(asked + gpu.reserved_shared_per_block, unit);
  return taken == 0 ? unlimited : static_cast<int>(gpu.shared_per_multiprocessor / taken);
}

}  // namespace

std::string to_string(Resource resource) {
  constexpr std::array names = {"threads", "blocks", "registers", "shared memory"};
  return names.at(static_cast<std::size_t>(resource));
}

double Occupancy::waves(std::int64_t blocks) const {
  if (!can_launch()) return std::numeric_limits<double>::infinity();
  return static_cast<double>(blocks) / static_cast<double>(resident_blocks);
}

Occupancy occupancy(const GpuDescription& gpu, const KernelResources& kernel, int block_size) {
  if (block_size < 1 || block_size > std::min(gpu.threads_per_block, kernel.max_block)) return {};
  const int warps = divide_up(block_size, gpu.warp_size);
  const int warp_slots = gpu.threads_per_multiprocessor / gpu.warp_size;
  const auto [blocks, limit] = std::min({
      std::pair{warp_slots / warps, Resource::threads},
      std::pair{gpu.blocks_per_multiprocessor, Resource::blocks},
      std::pair{blocks_by_registers(gpu, kernel.registers, warps), Resource::registers},
      std::pair{blocks_by_shared_memory(gpu, kernel, block_size), Resource::shared_memory},
  });
  return {.blocks_per_multiprocessor = blocks,
          .resident_blocks = std::int64_t{blocks} * gpu.multiprocessors,
          .fraction = static_cast<double>(blocks * warps) / warp_slots,
          .limit = limit};
}

std::string to_string(const Occupancy& occupancy) {
  if (!occupancy.can_launch()) return "no block fits, for want of " + to_string(occupancy.limit);
  const int blocks = occupancy.blocks_per_multiprocessor;
  return fmt::format("{} block{} on each multiprocessor, {:.0f}% occupancy, limited by {}", blocks,
                     blocks == 1 ? "" : "s", 100 * occupancy.fraction, to_string(occupancy.limit));
}

}  // namespace warpstep::tune
