#include "warpstep/tune/cuda.hpp"

#include <cuda_occupancy.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <string_view>

#include "kernels.hpp"

namespace warpstep::tune {
namespace {

cudaOccDeviceProp for_the_toolkit(const GpuDescription& gpu) {
  cudaOccDeviceProp card;
  card.computeMajor = gpu.compute_capability / 10;
  card.computeMinor = gpu.compute_capability % 10;
  card.maxThreadsPerBlock = gpu.threads_per_block;
  card.maxThreadsPerMultiprocessor = gpu.threads_per_multiprocessor;
  card.regsPerBlock = gpu.registers_per_block;
  card.regsPerMultiprocessor = gpu.registers_per_multiprocessor;
  card.warpSize = gpu.warp_size;
  card.sharedMemPerBlock = 49152;
  card.sharedMemPerMultiprocessor = gpu.shared_per_multiprocessor;
  card.numSms = gpu.multiprocessors;
  card.sharedMemPerBlockOptin = gpu.shared_per_block;
  card.reservedSharedMemPerBlock = gpu.reserved_shared_per_block;
  return card;
}

TEST(Occupancy, EqualsTheToolkitsCalculatorOnEveryBuiltInCard) {
  constexpr std::array<unsigned, 4> flags = {OCC_LIMIT_WARPS, OCC_LIMIT_BLOCKS, OCC_LIMIT_REGISTERS,
                                             OCC_LIMIT_SHARED_MEMORY};
  for (const std::string& name : built_in_gpus()) {
    const GpuDescription gpu = built_in_gpu(name);
    const cudaOccDeviceProp card = for_the_toolkit(gpu);
    if (card.computeMajor > __CUDA_OCC_MAJOR__) continue;  // Newer than this toolkit.
    const cudaOccDeviceState state;
    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = 1024;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    kernel.maxDynamicSharedSizeBytes = gpu.shared_per_block;
    kernel.numBlockBarriers = 1;
    for (kernel.numRegs = 0; kernel.numRegs <= 260; ++kernel.numRegs) {
      for (int block = 1; block <= 1056; block += block % 32 == 0 ? 1 : 31) {
        for (std::size_t shared = 0; shared < 300000; shared += 1 + (shared / 3)) {
          cudaOccResult theirs{};
          ASSERT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &card, &kernel, &state, block,
                                                            shared),
                    CUDA_OCC_SUCCESS);
          const Occupancy ours =
              occupancy(gpu, {.registers = kernel.numRegs, .shared = shared}, block);
          ASSERT_TRUE(ours.blocks_per_multiprocessor == theirs.activeBlocksPerMultiprocessor &&
                      (theirs.limitingFactors & flags.at(static_cast<std::size_t>(ours.limit))) !=
                          0)
              << name << ": " << kernel.numRegs << " registers, " << block << " threads, " << shared
              << " bytes";
        }
      }
    }
  }
}

class OnACard : public testing::Test {
 protected:
  void SetUp() override {
    int cards = 0;
    if (cudaGetDeviceCount(&cards) == cudaSuccess && cards > 0) return;
    const char* required = std::getenv("WARPSTEP_REQUIRE_GPU");
    ASSERT_FALSE(required != nullptr && std::string_view(required) == "1") << "No GPU";
    GTEST_SKIP() << "No GPU";
  }
};

TEST_F(OnACard, OccupancyEqualsTheRuntimes) {
  const GpuDescription gpu = query_gpu(0);
  for (const void* kernel : test::sample_kernels()) {
    const KernelResources compiled = kernel_resources(kernel);
    const std::size_t most = gpu.shared_per_block - compiled.shared;
    ASSERT_EQ(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   static_cast<int>(most)),
              cudaSuccess);
    for (int block = 16; block <= compiled.max_block; block += 16) {
      for (std::size_t dynamic = 0; dynamic <= most; dynamic += 1 + (dynamic / 2)) {
        int theirs = 0;
        ASSERT_EQ(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&theirs, kernel, block, dynamic),
                  cudaSuccess);
        KernelResources resources = compiled;
        resources.shared += dynamic;
        ASSERT_EQ(occupancy(gpu, resources, block).blocks_per_multiprocessor, theirs)
            << resources.registers << " registers, " << block << " threads, " << resources.shared
            << " bytes";
      }
    }
  }
}

TEST_F(OnACard, ABuiltInCardOfItsGenerationHasItsLimits) {
  const GpuDescription real = query_gpu(0);
  for (const std::string& name : built_in_gpus()) {
    const GpuDescription listed = built_in_gpu(name);
    if (listed.compute_capability != real.compute_capability) continue;
    EXPECT_EQ(listed.threads_per_multiprocessor, real.threads_per_multiprocessor);
    EXPECT_EQ(listed.blocks_per_multiprocessor, real.blocks_per_multiprocessor);
    EXPECT_EQ(listed.shared_per_multiprocessor, real.shared_per_multiprocessor);
    EXPECT_EQ(listed.shared_per_block, real.shared_per_block);
    return;
  }
  GTEST_SKIP() << "No built-in card is of the generation of " << real.name;
}

TEST_F(OnACard, AKernelOnACoverVisitsEachIndexOnce) {
  for (const Index<3> extents : {Index<3>{0, 1, 1},
                                 {1, 1, 1},
                                 {1000003, 1, 1},
                                 {1024, 65536, 1},
                                 {32, 32, 65536},
                                 {101, 101, 1024},
                                 {1, 1, 1000000}}) {
    for (const bool grid_barrier : {false, true}) {
      const Cover launch = cover(query_gpu(0), extents.along, {.grid_barrier = grid_barrier});
      EXPECT_EQ(test::cells_visited_once(launch, extents), extents[0] * extents[1] * extents[2]);
    }
  }
}

}  // namespace
}  // namespace warpstep::tune
