#include "md/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fixed_point.hpp"
#include "md/potentials.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md {
namespace {

// The longest edge, in smallest diameters, for each width of coordinate. At the first, rounding
// the positions changes forces by about 3e-6; at the second, 64 bits still resolve 6e-8.
constexpr double longest_mixed_edge = 0x1p11;
constexpr double longest_edge = 0x1p40;

/// In internal units.
struct Ranges {
  double max_cutoff = 0;
  double diameter = 1;  ///< The smallest.
};

Ranges ranges_of(const Stage& stage, const Units& units) {
  double max_cutoff = 0;
  double diameter = std::numeric_limits<double>::infinity();
  for (const PairInteraction& pair : stage.pairs) {
    if (const auto scales = scales_of(pair)) {
      max_cutoff = std::max(max_cutoff, pair.cutoff);
      diameter = std::min(diameter, scales->length);
    }
  }
  return max_cutoff > 0 ? Ranges{max_cutoff / units.length, diameter / units.length} : Ranges{};
}

/// The least width of an open axis: a quarter of it must hold any move that is no blow-up.
double least_open_width(const State& state, const Stage& stage, const Ranges& ranges) {
  double speed2 = 0;
  for (const Vec3d& velocity : state.velocities) speed2 = std::max(speed2, dot(velocity, velocity));
  const double move = std::sqrt(speed2) * stage.dt / state.units.time;
  return 8 * std::max({ranges.max_cutoff, ranges.diameter, move});
}

void check_frame(State& state, const Ranges& ranges) {
  const double unit = state.units.length;
  for (int axis = 0; axis < state.frame.dimensions; ++axis) {
    const double width = state.frame.width(axis);
    if (2 * ranges.max_cutoff > width) {
      throw InputError(
          fmt::format("A cutoff of {:g} is more than half the box ({:g} along {}), so a particle "
                      "would meet two images of one neighbour. Use a cutoff of at most {:g}, or a "
                      "larger box.",
                      ranges.max_cutoff * unit, width * unit, "xyz"[axis], width * unit / 2));
    }
    const Vec3d edge = state.frame.edge(axis);
    const double diameters = std::sqrt(dot(edge, edge)) / ranges.diameter;
    if (diameters > longest_mixed_edge) state.precision = Precision::full;
    if (!(diameters <= longest_edge)) {
      throw InputError(fmt::format(
          "The system spans {:.3g} diameters along {}, and positions resolve at most {:.3g}. Check "
          "that the box, the positions and sigma are in the same units.",
          diameters, "xyz"[axis], longest_edge));
    }
  }
}

bool keeps_to_middle(const State& state, int axis) {
  // Short of the quarter at which an engine stops, so that it does not stop again at once.
  constexpr std::int64_t bound = std::int64_t{3} << 60;
  return std::ranges::all_of(state.coordinates, [axis](const auto& coordinates) {
    return -bound < coordinates[axis] && coordinates[axis] < bound;
  });
}

}  // namespace

void choose_frame(State& state, const std::vector<Vec3d>& positions, const Stage& stage) {
  const Ranges ranges = ranges_of(stage, state.units);
  state.frame = state.box;
  for (int axis = 0; axis < state.box.dimensions; ++axis) {
    if (state.box.periodic[axis]) continue;
    const auto fraction = [&](Vec3d position) { return state.box.to_fractions(position)[axis]; };
    double low = 0, high = 0;
    if (!positions.empty()) {
      const auto extremes = std::ranges::minmax(positions, {}, fraction);
      low = fraction(extremes.min);
      high = fraction(extremes.max);
    }
    const double boxes =
        std::max(3 * (high - low), least_open_width(state, stage, ranges) / state.box.width(axis));
    state.frame = state.frame.with_edge_scaled(axis, std::exp2(std::ceil(std::log2(boxes))));
    state.frame_centre = state.frame_centre + (low + high) / 2 * state.box.edge(axis);
  }
  check_frame(state, ranges);
}

void refit_frame(State& state, const Stage& stage) {
  const Ranges ranges = ranges_of(stage, state.units);
  for (int axis = 0; axis < state.frame.dimensions; ++axis) {
    if (state.frame.periodic[axis]) continue;
    const double least_width = least_open_width(state, stage, ranges);
    while (state.frame.width(axis) < least_width || !keeps_to_middle(state, axis)) {
      state.frame = state.frame.with_edge_scaled(axis, 2);
      for (auto& coordinates : state.coordinates) coordinates[axis] >>= 1;
    }
  }
  check_frame(state, ranges);
  if (state.precision == Precision::full) return;
  for (auto& coordinates : state.coordinates) {
    for (int axis = 0; axis < 3; ++axis) {
      coordinates[axis] = widen_coordinate(narrow_coordinate<float>(coordinates[axis]));
    }
  }
}

Vec3d separation(const State& state, std::size_t from, std::size_t to) {
  Vec3d difference{};
  for (int axis = 0; axis < 3; ++axis) {
    difference[axis] = static_cast<double>(
        wrapping_subtract(state.coordinates[to][axis], state.coordinates[from][axis]));
  }
  return state.frame.to_position(0x1p-64 * difference);
}

}  // namespace warpstep::md
