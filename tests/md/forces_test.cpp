#include <cmath>
#include <numbers>

#include "io/read.hpp"
#include "md/on_device.hpp"
#include "support/shared_data.hpp"
#include "warpstep/error.hpp"

namespace warpstep::test {
namespace {

using md::Shift;

class Forces : public OnDevice {};
WARPSTEP_ON_EVERY_DEVICE(Forces);

TEST_P(Forces, AwkwardParticleCountsEqualAllPairs) {
  for (const std::size_t count : {0, 1, 2, 31, 33, 257, 1031}) {
    SCOPED_TRACE(count);
    const double edge = std::max(5.0, std::cbrt(static_cast<double>(count) / 0.6));
    expect_all_pairs(in_box(scattered(cube(count == 2 ? 2 : edge), count, count), cube(edge)),
                     nve(1));
  }
}

// NIST Standard Reference Simulation Website, Lennard-Jones sample configurations.
TEST_P(Forces, NistSamplesMatchTheirPublishedEnergyAndVirial) {
  struct Sample {
    const char* file;
    double cutoff, energy, virial;
  };
  for (const Sample& sample : {Sample{"lj-1.extxyz", 3, -4351.5401945439, -568.6654653182},
                               {"lj-1.extxyz", 4, -4467.4957249480, -1263.8833718721},
                               {"lj-2.extxyz", 3, -690.0040451729, -568.4573407379},
                               {"lj-2.extxyz", 4, -704.6033197270, -655.9875607066},
                               {"lj-4.extxyz", 3, -16.7903213046, -46.2491967463},
                               {"lj-4.extxyz", 4, -17.0604532203, -47.8688281911}}) {
    const auto path = data_path("md/nist_lj") / sample.file;
    WARPSTEP_SKIP_WITHOUT(path);
    SCOPED_TRACE(testing::Message() << sample.file << " cutoff " << sample.cutoff);
    const Configuration system = io::read_start(path).configuration;
    const md::Stage stage = nve(1, {lj(0, 0, 1, 1, sample.cutoff)});
    const md::Observables found = start(system, stage).measure();
    EXPECT_NEAR(found.potential_energy / sample.energy, 1, by_precision(2e-6, 1e-9));
    EXPECT_NEAR(found.virial / sample.virial, 1, by_precision(2e-6, 1e-9));
    expect_all_pairs(system, stage);
  }
}

TEST_P(Forces, PerfectFccHasItsLatticeEnergy) {
  EXPECT_NEAR(start(melt(6), nve(0)).measure().potential_energy / 864, -6.7733681, 1e-7);
}

TEST_P(Forces, MeltedLiquidEqualsAllPairs) {
  md::Simulation simulation = start(melt(7), nve(400));
  run(simulation, 400);
  expect_all_pairs(simulation.configuration(), nve(1));
}

TEST_P(Forces, BoxOfOneTwoOrThreeCellsCountsEachPairOnce) {
  for (const Box& box : {cube(5.0), cube(6.1), cube(9.1), Box{.lx = 5.0, .ly = 9.1, .lz = 21.0}}) {
    expect_all_pairs(scattered(box, static_cast<std::size_t>(0.5 * box.volume()), 3), nve(1));
  }
}

TEST_P(Forces, PairExactlyHalfABoxApartFeelsNothingUnderThatCutoff) {
  for (const double edge : {5.0, 5.3, 7.7, 8.0, 9.9}) {
    const Configuration system = particles_at(cube(edge), {{-edge / 4, 0, 0}, {edge / 4, 0, 0}});
    expect_all_pairs(system, nve(1, {lj(0, 0, 1, 1, edge / 2)}));
  }
}

TEST_P(Forces, CutoffAboveHalfTheBoxIsRefusedWithBothLengths) {
  const auto attempt = [] {
    return start(scattered(cube(8), 10, 1), nve(1, {lj(0, 0, 1, 1, 4.1)}));
  };
  EXPECT_THAT(attempt, testing::ThrowsMessage<InputError>(testing::ContainsRegex("4\\.1 .*\\(8 ")));
}

TEST_P(Forces, EveryShiftEqualsAllPairsInAMixture) {
  for (const Shift shift : {Shift::none, Shift::energy, Shift::force}) {
    expect_all_pairs(with_types(scattered(cube(8), 300, 4), 2), nve(1, kob_andersen(shift)));
  }
}

TEST_P(Forces, TriclinicBoxEqualsAllPairs) {
  const Box box{.lx = 12, .ly = 11, .lz = 10, .xy = 5.5, .xz = -4, .yz = 3};
  expect_all_pairs(scattered(box, 700, 5), nve(1));
}

TEST_P(Forces, TwoDimensionsEqualAllPairsAndPressureUsesTheArea) {
  const Box box{.lx = 30, .ly = 20, .lz = 0, .xy = 6, .dimensions = 2};
  const Configuration system = with_temperature(scattered(box, 330, 6), 1);
  expect_all_pairs(system, nve(1));
  const md::Observables found = start(system, nve(0)).measure();
  EXPECT_EQ(found.volume, 600);
  EXPECT_EQ(found.degrees_of_freedom, 2 * 329);
  EXPECT_NEAR(found.pressure, (2 * found.kinetic_energy + found.virial) / (2 * 600), 1e-12);
}

TEST_P(Forces, OpenAxesHaveNoImages) {
  Box box{.lx = 9, .ly = 3, .lz = 9, .xy = 1};
  const Configuration system = scattered(box, 120, 7);
  for (const auto periodic : {std::array{true, false, true}, std::array{false, false, false}}) {
    box.periodic = periodic;
    expect_all_pairs(in_box(system, box), nve(1));
  }
}

TEST_P(Forces, CutoffsThatDifferByPairOrAreZeroEqualAllPairs) {
  expect_all_pairs(with_types(scattered(cube(9), 400, 8), 3),
                   nve(1, {lj(0, 0, 1, 1, 4), lj(0, 1, 2, 0.9, 1.1), lj(1, 1, 1, 1, 0),
                           lj(2, 1, 0.3, 0.8, 2), lj(2, 2, 0, 1, 3)}));
}

TEST_P(Forces, DiametersFromOneToTenEqualAllPairs) {
  Configuration system = particles_at(cube(52), {{0, 0, 0}, {11, 0, 0}, {-3, 12, 1}});
  for (const Vec3d position : scattered(cube(24), 900, 9).positions) {
    const auto clears = [&](std::size_t large) {
      const Vec3d apart = position - system.positions[large];
      return dot(apart, apart) > 5.2 * 5.2;
    };
    if (clears(0) && clears(1) && clears(2)) system.positions.push_back(position);
  }
  system.types.resize(system.size(), 1);
  system.type_names = {"large", "small"};
  expect_all_pairs(system,
                   nve(1, {lj(0, 0, 1, 10, 25), lj(0, 1, 1, 5.5, 13.75), lj(1, 1, 1, 1, 2.5)}));
}

TEST_P(Forces, PotentialsOnOnePairAddUp) {
  expect_all_pairs(with_types(scattered(cube(8), 250, 10), 2),
                   nve(1, {lj(0, 0, 1, 1, 2.5), lj(0, 0, 0.5, 0.7, 1.5, Shift::force),
                           lj(0, 1, 1, 1, 2, Shift::energy)}));
}

TEST_P(Forces, TheMostTypesEqualAllPairs) {
  std::vector<md::PairInteraction> pairs;
  for (std::size_t type = 0; type < max_types; type += 31) pairs.push_back(lj(type, 1023, 1, 1, 4));
  Configuration system = with_types(scattered(cube(12), 1024, 11), max_types);
  const Reference expected = all_pairs(system, pairs);
  ASSERT_NE(expected.energy, 0);
  md::Simulation simulation = start(system, nve(1, pairs));
  EXPECT_NEAR(simulation.measure().potential_energy, expected.energy, 1e-6 * expected.energy_scale);
  EXPECT_LT(relative_error(step_forces(system, nve(1, pairs), simulation.proposal().guess),
                           expected.forces),
            1e-5);
}

TEST_P(Forces, ParticlesInOneCornerEqualAllPairs) {
  Configuration system = in_box(scattered(cube(9), 480, 12), cube(100));
  for (Vec3d& position : system.positions) position = position + Vec3d{50, 50, -50};
  expect_all_pairs(system, nve(1));
}

TEST_P(Forces, DropletInAVastBoxKeepsItsAccuracyAndLittleMemory) {
  const Configuration system = in_box(scattered(cube(11), 800, 13), cube(1e4));
  expect_all_pairs(system, nve(1));
  EXPECT_LT(start(system, nve(1)).memory(), 2000 * system.size());
}

TEST_P(Forces, OneCloseOverlapCostsNoOtherForceItsAccuracy) {
  Configuration system = scattered(cube(8), 250, 14);
  system.positions.push_back(system.positions.back() + Vec3d{0.03, 0.01, 0.02});
  system.types.push_back(0);
  md::Stage stage = nve(1);
  stage.dt = 1e-12;  // So short that even a force of 1e20 is no blow-up.
  const Reference expected = all_pairs(system, stage.interactions.pairs);
  ASSERT_GT(std::abs(expected.forces.back().x), 1e19);

  md::Simulation simulation = expect_same_bits(system, stage);
  EXPECT_NEAR(start(system, stage).measure().potential_energy / expected.energy, 1, 1e-5);
  const std::vector<Vec3d> found = step_forces(system, stage, simulation.proposal().guess);
  EXPECT_LT(relative_error(found, expected.forces), by_precision(1e-5, 1e-10));
  EXPECT_LT(relative_error(found, {expected.forces.begin(), expected.forces.end() - 2}),
            by_precision(1e-5, 1e-10));
}

TEST_P(Forces, CoincidentParticlesAreRefusedWithBothIds) {
  Configuration system = scattered(cube(8), 100, 15);
  system.positions[71] = system.positions[23];
  EXPECT_THAT([&] { return start(system, nve(1)); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("Particles 23 and 71")));
}

TEST_P(Forces, CoincidentParticlesThatDoNotInteractAreFine) {
  Configuration system = with_types(scattered(cube(8), 100, 16), 2);
  system.positions[1] = system.positions[0];
  const md::Stage stage =
      nve(1, {lj(0, 0, 1, 1, 2.5), lj(0, 1, 0, 1, 2.5), lj(1, 1, 1, 0.5, 1.25)});
  expect_all_pairs(system, stage);
}

}  // namespace
}  // namespace warpstep::test
