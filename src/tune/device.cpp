#include "warpstep/tune/device.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "warpstep/error.hpp"

namespace warpstep::tune {
namespace {

struct Card {
  std::string_view key;
  std::string_view name;
  int compute_capability;
  int multiprocessors;
  int threads;
  int blocks;
  std::size_t shared_kib;
  std::size_t l2_mib;
  std::size_t memory_gib;
};

// The SXM boards, where there is a choice.
// clang-format off
constexpr std::array cards = {
    //   key        name                       cc   SMs  threads blocks shared L2  memory
    Card{"t4",      "Tesla T4",                75,  40,  1024,   16,    64,    4,   16},
    Card{"a100",    "NVIDIA A100",             80,  108, 2048,   32,    164,   40,  40},
    Card{"rtx3090", "NVIDIA GeForce RTX 3090", 86,  82,  1536,   16,    100,   6,   24},
    Card{"rtx4090", "NVIDIA GeForce RTX 4090", 89,  128, 1536,   24,    100,   72,  24},
    Card{"h100",    "NVIDIA H100",             90,  132, 2048,   32,    228,   50,  80},
    Card{"h200",    "NVIDIA H200",             90,  132, 2048,   32,    228,   50,  140},
    Card{"b200",    "NVIDIA B200",             100, 148, 2048,   32,    228,   126, 179},
};
// clang-format on

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    // Arm processors give a part number and no name.
    if (!line.starts_with("model name") && !line.starts_with("CPU part")) continue;
    const std::size_t colon = line.find(": ");
    if (colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace

std::vector<std::string> built_in_gpus() {
  std::vector<std::string> keys(cards.size());
  std::ranges::transform(cards, keys.begin(), &Card::key);
  return keys;
}

GpuDescription built_in_gpu(std::string_view name) {
  std::string key;
  for (const char letter : name) {
    if (letter == ' ' || letter == '-' || letter == '_') continue;
    key += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  for (const Card& card : cards) {
    if (card.key != key) continue;
    const std::size_t reserved = card.compute_capability >= 80 ? 1024 : 0;
    return {.name = std::string(card.name),
            .compute_capability = card.compute_capability,
            .multiprocessors = card.multiprocessors,
            .threads_per_multiprocessor = card.threads,
            .blocks_per_multiprocessor = card.blocks,
            .shared_per_multiprocessor = card.shared_kib << 10U,
            .shared_per_block = (card.shared_kib << 10U) - reserved,
            .reserved_shared_per_block = reserved,
            .l2_cache = card.l2_mib << 20U,
            .memory = card.memory_gib << 30U};
  }
  throw InputError(fmt::format("No built-in card is called \"{}\". Use one of {}.", name,
                               fmt::join(built_in_gpus(), ", ")));
}

#if !WARPSTEP_HAS_CUDA
GpuDescription query_gpu(int index) {
  throw Error(fmt::format(
      "Cannot ask about GPU {}: this build has no CUDA. Build with nvcc 12.4 or later, or plan "
      "for a built-in card.",
      index));
}
#endif

CpuDescription query_cpu() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  const auto bytes = [](int cache) {
    return static_cast<std::size_t>(std::max(0L, sysconf(cache)));
  };
  return {.name = processor_name(),
          .threads = std::max(1, CPU_COUNT(&allowed)),
          .cache = {bytes(_SC_LEVEL1_DCACHE_SIZE), bytes(_SC_LEVEL2_CACHE_SIZE),
                    bytes(_SC_LEVEL3_CACHE_SIZE)}};
}

}  // namespace warpstep::tune
