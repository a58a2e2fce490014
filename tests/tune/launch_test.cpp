#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "refuses.hpp"
#include "warpstep/tune/cover.hpp"

namespace warpstep::tune {
namespace {

using test::refuses;
using Extents = std::vector<std::int64_t>;

GpuDescription h100() { return built_in_gpu("h100"); }

bool is_legal(const GpuDescription& gpu, const Cover& launch, const CoverOptions& options) {
  const auto size = static_cast<int>(launch.block[0] * launch.block[1] * launch.block[2]);
  const std::int64_t blocks = std::int64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  const Occupancy held = occupancy(gpu, options.kernel, size);
  return held.can_launch() && size >= options.min_block && size <= options.max_block &&
         launch.block[2] <= 64 && launch.grid[0] <= 2147483647 && launch.grid[1] <= 65535 &&
         launch.grid[2] <= 65535 && blocks * size * launch.items_per_thread >= launch.items &&
         (!options.grid_barrier || held.fits_grid_barrier(blocks));
}

/// Plays every thread of the launch, as a kernel would.
bool visits_each_index_once(const Cover& launch, Extents extents) {
  extents.resize(5, 1);
  const Index<5> shape{extents[0], extents[1], extents[2], extents[3], extents[4]};
  std::vector<std::uint8_t> visits(shape[0] * shape[1] * shape[2] * shape[3] * shape[4]);
  const std::int64_t threads = std::int64_t{launch.blocks()} * launch.block_size();
  bool sound = true;
  for (std::int64_t thread = 0; thread < threads; ++thread) {
    std::int64_t turns = 0;
    for_each_item_of(thread, threads, launch.items, [&](std::int64_t item) {
      const Index<5> index = index_of(item, shape);
      std::int64_t cell = 0;
      for (std::size_t axis = 5; axis-- > 0;) {
        sound = sound && index[axis] >= 0 && index[axis] < shape[axis];
        cell = (cell * shape[axis]) + index[axis];
      }
      // Neighbouring threads touch neighbouring cells.
      sound = sound && cell % threads == thread && ++turns <= launch.items_per_thread;
      if (sound) ++visits[cell];
    });
  }
  return sound && std::ranges::all_of(visits, [](int count) { return count == 1; });
}

TEST(Device, ABuiltInCardIsFoundHoweverItIsSpelt) {
  EXPECT_EQ(built_in_gpu("RTX 4090").multiprocessors, 128);
  EXPECT_TRUE(refuses([] { built_in_gpu("h1000"); }, "t4, a100, rtx3090, rtx4090, h100"));
}

TEST(Device, TheH100HasTheLimitsThatARealOneReports) {
  const GpuDescription gpu = h100();
  EXPECT_EQ(gpu.multiprocessors, 132);
  EXPECT_EQ(gpu.shared_per_multiprocessor, 233472U);
  EXPECT_EQ(gpu.shared_per_block, 232448U);
}

TEST(Device, TheProcessorHasANameAndACardThatIsNotThereIsAnError) {
  EXPECT_FALSE(query_cpu().name.empty());
  EXPECT_TRUE(refuses<Error>([] { query_gpu(9999); }, "GPU 9999"));
}

TEST(Occupancy, NamesTheResourceThatRunsOutFirst) {
  EXPECT_EQ(to_string(occupancy(h100(), {}, 256)),
            "8 blocks on each multiprocessor, 100% occupancy, limited by threads");
  EXPECT_EQ(occupancy(h100(), {}, 32).limit, Resource::blocks);
  EXPECT_EQ(occupancy(h100(), {.registers = 128}, 256).limit, Resource::registers);
  EXPECT_EQ(occupancy(h100(), {.shared_per_thread = 400}, 256).limit, Resource::shared_memory);
  EXPECT_FALSE(occupancy(h100(), {.shared_per_thread = SIZE_MAX / 128}, 256).can_launch());
  EXPECT_DOUBLE_EQ(occupancy(h100(), {}, 1024).waves(660), 2.5);
}

TEST(Cover, NoItemsIsNoLaunchAndOneItemIsOneBlock) {
  EXPECT_EQ(cover(h100(), 0).blocks(), 0U);
  EXPECT_TRUE(cover(h100(), Extents{INT64_MAX, INT64_MAX, 0}).empty());
  EXPECT_EQ(cover(h100(), 1).blocks(), 1U);
}

TEST(Cover, APrimeExtentGetsWholeWarpsAndAGuardedTail) {
  for (const std::int64_t prime : {1031, 65537, 1000003}) {
    for (const bool prefer_exact : {false, true}) {
      const Cover launch = cover(h100(), prime, {.prefer_exact = prefer_exact});
      EXPECT_EQ(launch.block_size() % 32, 0U);
      EXPECT_TRUE(visits_each_index_once(launch, {prime}));
    }
  }
}

TEST(Cover, AwkwardShapesAreLegalAndVisitEachIndexOnce) {
  for (const Extents& extents : std::vector<Extents>{{64},
                                                     {1000000},
                                                     {1000, 1000},
                                                     {100, 100, 100},
                                                     {101, 101, 1024},
                                                     {3, 3, 3, 5},
                                                     {1, 1, 1000000}}) {
    const Cover launch = cover(h100(), extents);
    EXPECT_TRUE(is_legal(h100(), launch, {}));
    EXPECT_TRUE(visits_each_index_once(launch, extents));
  }
}

TEST(Cover, VastSpacesAreCountedIn64Bits) {
  for (const Extents& extents : std::vector<Extents>{
           {1024, 65536}, {32, 32, 65536}, {2147483393}, {1LL << 33}, {1LL << 31, 1LL << 31}}) {
    const Cover launch = cover(h100(), extents);
    EXPECT_TRUE(is_legal(h100(), launch, {}));
    EXPECT_LT(launch.idle_fraction, 1e-6);
  }
  const Index<2> last = index_of((1LL << 33) - 1, Index<2>{1LL << 32, 2});
  EXPECT_EQ(last[0], (1LL << 32) - 1);
  EXPECT_EQ(last[1], 1);
}

TEST(Cover, LeavesNoThreadIdleWhereTheExtentsFactorWell) {
  EXPECT_EQ(cover(h100(), Extents{100, 100, 100}).idle_fraction, 0);
  EXPECT_EQ(cover(h100(), Extents{125, 125, 125}, {.prefer_exact = true}).idle_fraction, 0);
}

TEST(Cover, SaysWhyFewItemsLeaveTheCardPartlyEmpty) {
  const std::string reason = explain(h100(), cover(h100(), 1000));
  EXPECT_NE(reason.find("of the 132 multiprocessors"), std::string::npos) << reason;
}

TEST(Cover, RefusesWhatCannotLaunch) {
  EXPECT_TRUE(refuses([] { cover(h100(), -1); }, "negative"));
  EXPECT_TRUE(refuses([] { cover(h100(), Extents{1LL << 32, 1LL << 32}); }, "2^62"));
  EXPECT_TRUE(
      refuses([] { cover(h100(), 9, {.min_block = 2048, .max_block = 4096}); }, "1 to 1024"));
  EXPECT_TRUE(refuses([] { cover(h100(), 9, {.kernel = {.shared = 300000}}); }, "shared memory"));
  EXPECT_TRUE(refuses([] { cover(h100(), 9, {.kernel = {.registers = 255}, .min_block = 512}); },
                      "registers"));
}

TEST(Cover, AnyCoverIsLegalVisitsEachIndexOnceAndWastesUnderATenth) {
  EXPECT_TRUE(rc::check([] {
    const auto pick = [](int low, int high) {
      return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
    };
    const GpuDescription gpu = built_in_gpu(built_in_gpus()[pick(0, 6)]);
    Extents extents;
    for (int room = 60000, rank = pick(1, 5); rank > 0; --rank) {
      extents.push_back(pick(1, rank == 1 ? room : std::min(room, 60)));
      room /= static_cast<int>(extents.back());
    }
    CoverOptions options{.kernel = {.registers = pick(0, 255),
                                    .shared = static_cast<std::size_t>(pick(0, 40000)),
                                    .shared_per_thread = static_cast<std::size_t>(pick(0, 64))},
                         .min_block = pick(1, 300),
                         .prefer_exact = pick(0, 1) == 1,
                         .grid_barrier = pick(0, 1) == 1};
    options.max_block = pick(options.min_block, 1024);
    RC_PRE(occupancy(gpu, options.kernel, options.min_block).can_launch());

    const Cover launch = cover(gpu, extents, options);
    RC_ASSERT(is_legal(gpu, launch, options));
    RC_ASSERT(visits_each_index_once(launch, extents));
    RC_ASSERT(launch.items < 10000 || launch.idle_fraction < 0.1);
  }));
}

}  // namespace
}  // namespace warpstep::tune
