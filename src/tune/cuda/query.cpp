#include <fmt/format.h>

#include <map>
#include <mutex>

#include "warpstep/error.hpp"
#include "warpstep/tune/cuda.hpp"
#include "warpstep/tune/device.hpp"

namespace warpstep::tune {

namespace {

GpuDescription ask_driver(int index) {
  cudaDeviceProp card{};
  if (const cudaError_t status = cudaGetDeviceProperties(&card, index); status != cudaSuccess) {
    throw Error(fmt::format("Cannot ask about GPU {}: {}.", index, cudaGetErrorString(status)));
  }
  return {.name = static_cast<const char*>(card.name),
          .compute_capability = (10 * card.major) + card.minor,
          .multiprocessors = card.multiProcessorCount,
          .threads_per_multiprocessor = card.maxThreadsPerMultiProcessor,
          .blocks_per_multiprocessor = card.maxBlocksPerMultiProcessor,
          .shared_per_multiprocessor = card.sharedMemPerMultiprocessor,
          .shared_per_block = card.sharedMemPerBlockOptin,
          .reserved_shared_per_block = card.reservedSharedMemPerBlock,
          .l2_cache = static_cast<std::size_t>(card.l2CacheSize),
          .memory = card.totalGlobalMem,
          .warp_size = card.warpSize,
          .threads_per_block = card.maxThreadsPerBlock,
          .registers_per_multiprocessor = card.regsPerMultiprocessor,
          .registers_per_block = card.regsPerBlock,
          .blocks_per_grid = card.maxGridSize[0]};
}

}  // namespace

GpuDescription query_gpu(int index) {
  // Asking is slow, and a run may make thousands of plans.
  static std::mutex mutex;
  static std::map<int, GpuDescription> known;
  const std::scoped_lock lock(mutex);
  if (!known.contains(index)) known.emplace(index, ask_driver(index));
  return known.at(index);
}

KernelResources kernel_resources(const void* kernel) {
  cudaFuncAttributes attributes{};
  if (const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
      status != cudaSuccess) {
    throw Error(fmt::format("Cannot load a kernel on this GPU: {}.", cudaGetErrorString(status)));
  }
  return {.registers = attributes.numRegs,
          .shared = attributes.sharedSizeBytes,
          .max_block = attributes.maxThreadsPerBlock};
}

}  // namespace warpstep::tune
