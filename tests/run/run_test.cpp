#include "warpstep/run.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <tuple>

#include "support/thread_ranks.hpp"

namespace warpstep {
namespace {

struct RunFile : testing::Test {
  void SetUp() override {
    std::string name = testing::TempDir() + "warpstep-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
    setenv("WARPSTEP_CACHE", (folder / "cache").c_str(), 1);
    options.overrides = {"system.cells=4", "stage.0.steps=300", "output.folder=" + name + "/out"};
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  const std::filesystem::path melt = WARPSTEP_SOURCE_DIR "/examples/melt.toml";
  std::filesystem::path folder;
  RunOptions options{.threads = 1};
};

TEST_F(RunFile, GivesTheSummaryAndKeepsItsResults) {
  const Summary summary = run_file(melt, options);
  EXPECT_EQ(summary.particles, 256);
  EXPECT_EQ(summary.quantity("steps"), 300);
  EXPECT_NEAR(summary.quantity("total_energy") / 256, -4.63, 0.02);
  EXPECT_THROW(std::ignore = summary.quantity("colour"), std::out_of_range);
  EXPECT_THROW(run_file(melt, options), InputError);
}

struct Stopper : Observer {
  explicit Stopper(std::int64_t at) : last(at) {}
  void progress(const Progress& progress) override { done = progress.done; }
  [[nodiscard]] bool stop_requested() const override { return done >= last; }

  std::int64_t last;
  std::int64_t done = 0;
};

TEST_F(RunFile, StoppedByItsObserverEqualsAShorterRun) {
  Stopper stopper(100);
  const Summary stopped = run_file(melt, options, stopper);
  EXPECT_FALSE(stopped.finished);
  options.overwrite = true;
  options.overrides.emplace_back("stage.0.steps=100");
  EXPECT_EQ(run_file(melt, options).state_hash, stopped.state_hash);
}

TEST_F(RunFile, StoppedBeforeItsStartWritesNothing) {
  Stopper stopper(0);
  EXPECT_THROW(run_file(melt, options, stopper), RunError);
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(RunFile, AScanGivesEveryRankTheSummaryOfOneProcess) {
  options.overrides.insert(options.overrides.end(), {"scan.replicas=5", "stage.0.steps=20"});
  options.overwrite = true;
  const Summary alone = run_file(melt, options);
  test::on_ranks(3, [&](parallel::Communicator& ranks) {
    RunOptions own = options;
    own.ranks = &ranks;
    const Summary shared = run_file(melt, own);
    EXPECT_EQ(shared.ranks, 3);
    EXPECT_EQ(shared.quantity("finished_runs"), 5);
    EXPECT_EQ(shared.state_hash, alone.state_hash);
  });
}

}  // namespace
}  // namespace warpstep
