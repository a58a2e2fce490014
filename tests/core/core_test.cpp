#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/box.hpp"
#include "core/exact_sum.hpp"
#include "core/fixed_point.hpp"
#include "core/philox.hpp"

namespace warpstep {
namespace {

// The known-answer vectors that Salmon et al. publish with Random123.
TEST(Philox, MatchesItsPublishedKnownAnswers) {
  EXPECT_EQ(philox({0, 0, 0, 0}, 0), (RandomBits{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox({~0U, ~0U, ~0U, ~0U}, ~std::uint64_t{0}),
            (RandomBits{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
            (RandomBits{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Philox, StreamsDifferBySeedPurposeAndTheStepsUpperHalf) {
  const RandomStream stream(1, Purpose::start_velocities);
  EXPECT_NE(stream.bits(5, 0, 0), RandomStream(2, Purpose::start_velocities).bits(5, 0, 0));
  EXPECT_NE(stream.bits(5, 0, 0), RandomStream(1, Purpose::start_types).bits(5, 0, 0));
  EXPECT_NE(stream.bits(5, 0, 0), stream.bits(5 + (std::uint64_t{1} << 32), 0, 0));
}

TEST(Philox, NormalsHaveTheMomentsOfAGaussian) {
  const RandomStream stream(7, Purpose::start_velocities);
  constexpr int draws = 100'000;
  double first = 0, second = 0, fourth = 0, product = 0;
  for (std::uint32_t id = 0; id < draws; ++id) {
    const auto [a, b] = stream.normals(0, id, 0);
    first += a / draws;
    second += b * b / draws;
    fourth += a * a * a * a / draws;
    product += a * b / draws;
  }
  EXPECT_NEAR(first, 0, 0.015);
  EXPECT_NEAR(second, 1, 0.02);
  EXPECT_NEAR(fourth, 3, 0.15);
  EXPECT_NEAR(product, 0, 0.015);
}

TEST(ExactSum, HugeTermsThatCancelLeaveTheSmallOneWhole) {
  ExactSum<4> sum{};
  for (const double term : {3e37, -7.0, -3e37}) sum.add(term);
  EXPECT_EQ(sum.value(), -7);
}

TEST(ExactSum, RoundsSymmetricallyWithTiesToEven) {
  for (const auto& [term, rounded] : {std::pair{0.5, 0.0}, {1.5, 2.0}, {2.5, 2.0}, {2.51, 3.0}}) {
    ExactSum<2> up{}, down{};
    up.add(term);
    down.add(-term);
    EXPECT_EQ(up.value(), rounded);
    EXPECT_EQ(down.value(), -rounded);
  }
}

TEST(ExactSum, DoesNotHoldNanInfinityOrTooLargeATerm) {
  EXPECT_TRUE(ExactSum<4>::holds(std::numeric_limits<float>::max()));
  EXPECT_FALSE(ExactSum<4>::holds(-0x1p128));
  EXPECT_FALSE(ExactSum<4>::holds(std::numeric_limits<double>::infinity()));
  EXPECT_FALSE(ExactSum<4>::holds(std::numeric_limits<double>::quiet_NaN()));
}

TEST(ExactSum, ConvertsAsANarrowSumOfTheSameTermsWould) {
  EXPECT_TRUE(rc::check([](const std::vector<std::int64_t>& terms) {
    ExactSum<4> wide{};
    std::int64_t narrow = 0;
    for (const std::int64_t term : terms) {
      wide.add(term >> 8);
      narrow += term >> 8;
    }
    RC_ASSERT(wide.value() == static_cast<double>(narrow));
  }));
}

TEST(ExactSum, OrderAndGroupingChangeNothing) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::int32_t, std::uint8_t>>& parts) {
    ExactSum<8> forward{}, backward{}, odd{};
    const auto term = [&](std::size_t at) {
      return std::ldexp(parts[at].first, parts[at].second / 2);
    };
    for (std::size_t at = 0; at < parts.size(); ++at) {
      forward.add(term(at));
      (at % 2 == 0 ? backward : odd).add(term(parts.size() - 1 - at));
    }
    backward.merge(odd);
    RC_ASSERT(forward.value() == backward.value());
  }));
}

TEST(FixedPoint, FacesCrossedKeepTheUnwrappedCoordinate) {
  EXPECT_TRUE(rc::check([](std::int32_t from, std::int32_t move) {
    const std::int32_t to = wrapping_add(from, move);
    RC_ASSERT(to + (std::int64_t{faces_crossed(from, to)} << 32) == std::int64_t{from} + move);
    RC_ASSERT(narrow_coordinate<float>(widen_coordinate(to)) == to);
  }));
}

TEST(Box, WidthIsVolumeOverTheOppositeFace) {
  const Box box{.lx = 5, .ly = 6, .lz = 7, .xy = 2, .xz = -3, .yz = 1.5};
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3d face = cross(box.edge((axis + 1) % 3), box.edge((axis + 2) % 3));
    EXPECT_NEAR(box.width(axis), 210 / std::sqrt(dot(face, face)), 1e-14);
    const Vec3d fractions = box.to_fractions(box.edge(axis));
    for (int other = 0; other < 3; ++other) {
      EXPECT_NEAR(fractions[other], other == axis ? 1 : 0, 1e-15);
    }
  }
}

TEST(Box, ThirdEdgeIsIgnoredInTwoDimensions) {
  const Box box{.lx = 5, .ly = 6, .lz = 0, .xz = 9, .yz = 9, .dimensions = 2};
  EXPECT_EQ(box.volume(), 30);
  EXPECT_FALSE(box.tilted());
  EXPECT_EQ(box.width(0), 5);
  EXPECT_EQ(box.to_fractions({1, 3, 0}), (Vec3d{0.2, 0.5, 0}));
}

}  // namespace
}  // namespace warpstep
