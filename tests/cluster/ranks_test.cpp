#include "cluster/ranks.hpp"

#include <functional>
#include <string>
#include <tuple>

#include "cluster/support.hpp"
#include "support/thread_ranks.hpp"

namespace warpstep::test {
namespace {

class ClusterRanks : public ClusterTest {};
WARPSTEP_CLUSTER_SUITE(ClusterRanks, best_settings());

/// Calls `work` with a simulation on so many ranks.
void divided(int count, cluster::System system, const cluster::Stage& stage, const Setting& setting,
             const std::function<void(cluster::Simulation&, parallel::Communicator&)>& work) {
  system.precision = setting.precision;
  with_followers(
      count,
      [&](parallel::Communicator& ranks, parallel::Trade /*trade*/) {
        return cluster::make_servant(setting.device, ranks);
      },
      [&](parallel::Communicator& ranks) {
        cluster::Simulation simulation(system, stage, setting.device, {}, &ranks);
        work(simulation, ranks);
      });
}

/// The guess, but with every block shared out.
tune::Plan sharing_all(const cluster::Simulation& simulation, std::int64_t source_parts = 1) {
  tune::Plan plan = simulation.proposal().guess;
  plan["shared_pairs"] = plan["pooled_pairs"] = std::int64_t{0};
  plan["source_parts"] = source_parts;
  return plan;
}

auto all_results(cluster::Simulation& simulation) {
  const cluster::Snapshot& end = simulation.snapshot();
  std::vector<std::optional<std::size_t>> closest_stars;
  for (const cluster::Approach& approach : end.approaches) closest_stars.push_back(approach.star);
  std::vector<std::pair<double, std::size_t>> events;
  for (const cluster::Event& event : simulation.events())
    events.emplace_back(event.time, event.body);
  return std::tuple(state_hash(simulation.state()), simulation.counts().block_steps,
                    end.bodies.positions, end.potentials, closest_stars, events);
}

/// A tracer in a tight orbit about the last star, whose corrections it shares.
void add_satellite(cluster::System& system, std::size_t stars) {
  const Bodies& bodies = system.bodies;
  const double speed = std::sqrt(bodies.masses[stars - 1] / 5e-4);
  add_body(system, 0, bodies.positions[stars - 1] + Vec3d{5e-4, 0, 0},
           bodies.velocities[stars - 1] + Vec3d{0, speed, 0});
}

TEST_P(ClusterRanks, GiveTheBitsOfOneRankHoweverThePlanChanges) {
  const bool on_gpu = std::holds_alternative<GpuDevice>(GetParam().device);
  const std::size_t stars = on_gpu ? 5200 : 1100;
  const cluster::Stage stage{.duration = 0.008};
  for (const std::size_t tracers : {0, 70}) {
    cluster::System system = plummer(stars, tracers);
    if (tracers > 0) add_satellite(system, stars);
    cluster::Simulation alone = start(system, stage);
    run(alone);
    for (const int count : {2, 3, 4, 8}) {
      divided(count, system, stage, GetParam(), [&](cluster::Simulation& simulation, auto&) {
        simulation.aim_at(stage.duration);
        for (std::int64_t batch = 0; !simulation.arrived(); ++batch) {
          tune::Plan plan = drawn_plan(simulation.proposal().space, batch);
          plan["source_parts"] = count >> batch % 4;
          plan["threads"] = 1 + batch % 3 / 2;
          plan["shared_pairs"] = plan["pooled_pairs"] = batch % 5 * 20'000;
          simulation.advance(on_gpu ? 40 : 100, plan);
          ASSERT_FALSE(simulation.collect(true).value().failed);
        }
        EXPECT_TRUE(all_results(simulation) == all_results(alone)) << count << " ranks";
      });
    }
  }
}

// Short enough for compute-sanitizer.
TEST_P(ClusterRanks, ListABlockFromSeveralThreadBlocks) {
  const cluster::Stage stage{.duration = 0.001};
  for (const std::size_t tracers : {0, 100}) {
    const cluster::System system = plummer(1100, tracers);
    cluster::Simulation alone = start(system, stage);
    run(alone);
    divided(2, system, stage, GetParam(), [&](cluster::Simulation& simulation, auto&) {
      tune::Plan plan = sharing_all(simulation);
      plan["multiprocessors"] = std::int64_t{3};
      plan["shared_pairs"] = plan["pooled_pairs"] = std::int64_t{20'000};
      run_to(simulation, stage.duration, plan);
      EXPECT_TRUE(all_results(simulation) == all_results(alone));
    });
  }
}

TEST_P(ClusterRanks, MergeStarsAndLoseTracersInAFieldAsOneRankDoes) {
  cluster::System system = plummer(24, 24);
  for (const double mass : system.bodies.masses) system.bodies.radii.push_back(mass > 0 ? 0.06 : 0);
  const cluster::Stage stage{.duration = 0.5,
                             .escape_radius = 2.0,
                             .on_collision = cluster::OnCollision::merge,
                             .fields = {{.strength = 0.5, .b = 2}}};
  cluster::Simulation alone = start(system, stage);
  run(alone);
  ASSERT_LT(alone.workload().stars, 24);
  ASSERT_GT(std::ssize(alone.events()), 24 - alone.workload().stars);
  for (const int parts : {1, 3}) {
    divided(3, system, stage, GetParam(), [&](cluster::Simulation& simulation, auto&) {
      run_to(simulation, stage.duration, sharing_all(simulation, parts));
      EXPECT_TRUE(all_results(simulation) == all_results(alone));
    });
  }
}

TEST_P(ClusterRanks, MayBeMoreThanTheBodies) {
  const cluster::Stage stage{.duration = 0.25, .fields = {{.strength = 1, .b = 1}}};
  for (const auto& [stars, tracers] : {std::pair{0, 0}, {0, 2}, {1, 0}, {2, 1}}) {
    const cluster::System system = plummer(stars, tracers);
    cluster::Simulation alone = start(system, stage);
    run(alone);
    divided(4, system, stage, GetParam(), [&](cluster::Simulation& simulation, auto&) {
      run_to(simulation, stage.duration, sharing_all(simulation, 2));
      EXPECT_TRUE(all_results(simulation) == all_results(alone));
    });
  }
}

TEST_P(ClusterRanks, ReportAStallAsOneRankDoesAndStayInStep) {
  cluster::System system;
  add_body(system, 1, {-1, 0, 0}, {});
  add_body(system, 1, {1, 0, 0}, {});
  const cluster::Stage stage{.duration = 4, .min_dt = 1e-4};
  const auto complaint = [&](cluster::Simulation& simulation) -> std::string {
    try {
      run_to(simulation, stage.duration, sharing_all(simulation));
    } catch (const RunError& error) {
      return error.what();
    }
    return "";
  };
  cluster::Simulation alone = start(system, stage);
  const std::string expected = complaint(alone);
  EXPECT_THAT(expected, testing::HasSubstr("stars 0 and 1"));
  divided(3, system, stage, GetParam(), [&](cluster::Simulation& simulation, auto& ranks) {
    EXPECT_EQ(complaint(simulation), expected);
    EXPECT_FALSE(ranks.broken());
  });
}

TEST_P(ClusterRanks, SendNothingForSmallBlocks) {
  divided(2, plummer(16), {.duration = 0.25}, GetParam(), [&](auto& simulation, auto& ranks) {
    const auto messages_for_a_batch = [&](const tune::Plan& plan) {
      const std::int64_t before = ranks.traffic().messages;
      simulation.advance(100, plan);
      EXPECT_GT(simulation.collect(true).value().work, 0);
      return ranks.traffic().messages - before;
    };
    simulation.aim_at(0.125);
    EXPECT_EQ(messages_for_a_batch(simulation.proposal().guess), 0);
    simulation.aim_at(0.25);
    EXPECT_GT(messages_for_a_batch(sharing_all(simulation)), 0);
  });
}

// With a leaf each, two ranks sum this block in two slices.
TEST(LongBlocks, AreDealtOutAnewMidway) {
  const Setting setting = best_settings().front();
  const cluster::System system = plummer(1024, 17'000);
  const cluster::Stage stage{.duration = 0x1p-20, .max_dt = 0x1p-20};
  cluster::Simulation alone(system, stage, setting.device);
  run(alone);
  divided(2, system, stage, setting, [&](cluster::Simulation& simulation, auto&) {
    simulation.aim_at(1);
    for (const int parts : {2, 1}) {
      EXPECT_EQ(simulation.counts().block_steps, 0);
      simulation.advance(1, sharing_all(simulation, parts));
      simulation.collect(true);
    }
    EXPECT_EQ(state_hash(simulation.state()), state_hash(alone.state()));
  });
}

}  // namespace
}  // namespace warpstep::test
