#include "md/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fixed_point.hpp"
#include "md/links.hpp"
#include "md/pair_table.hpp"
#include "md/potentials.hpp"
#include "md/reshape.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md {
namespace {

// The longest edge, in smallest diameters, for each width of coordinate. At the first, rounding
// the positions changes forces by about 3e-6; at the second, 64 bits still resolve 6e-8.
constexpr double longest_mixed_edge = 0x1p11;
constexpr double longest_edge = 0x1p40;

/// The least width of an open axis: a quarter of it must hold any move that is no blow-up.
double least_open_width(const Ranges& ranges, double speed = 0) {
  return 8 *
         std::max({ranges.max_cutoff, ranges.widest_cutoff, ranges.diameter, speed * ranges.dt});
}

/// In the user's units; zero if nothing has a size.
double smallest_diameter(const Interactions& interactions) {
  std::vector<Scales> all = scales_of_links(interactions);
  for (const PairInteraction& pair : interactions.pairs) {
    if (const auto scales = scales_of(pair)) all.push_back(*scales);
  }
  return all.empty() ? 0 : std::ranges::min(all, {}, &Scales::length).length;
}

double top_speed(const State& state) {
  double speed2 = 0;
  for (const Vec3d& velocity : state.velocities) speed2 = std::max(speed2, dot(velocity, velocity));
  return std::sqrt(speed2);
}

double diameters_along(const State& state, int axis, const Ranges& ranges) {
  const Vec3d edge = state.frame.edge(axis);
  return std::sqrt(dot(edge, edge)) / ranges.diameter;
}

bool holds_cutoff(const State& state, const Ranges& ranges) {
  return ranges.deforms ? limits_of(state, ranges).holds_cutoff(edges_of(state.frame))
                        : 2 * ranges.max_cutoff <= smallest_width(state.frame);
}

void check_cutoff(const State& state, const Ranges& ranges) {
  if (holds_cutoff(state, ranges)) return;
  constexpr std::array axes = {0, 1, 2};
  const int axis = std::ranges::min(axes, {}, [&](int each) { return state.frame.width(each); });
  const double width = state.frame.width(axis) * state.units.length;
  throw InputError(fmt::format(
      "A cutoff of {:g} is more than half the box ({:g} along {}), so a particle would meet two "
      "images of one neighbour. Use a cutoff of {} {:g}, or a larger box.",
      ranges.max_cutoff * state.units.length, width, "xyz"[axis],
      ranges.deforms ? "well under" : "at most", width / 2));
}

void choose_precision(State& state, const Ranges& ranges) {
  for (int axis = 0; axis < state.frame.dimensions; ++axis) {
    const double diameters = diameters_along(state, axis, ranges);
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

void double_edge(State& state, int axis) {
  set_goal(state, edges_of(with_edges(state.frame, goal_of(state)).with_edge_scaled(axis, 2)));
  state.frame = state.frame.with_edge_scaled(axis, 2);
  for (auto* column : {&state.coordinates, &state.sites}) {
    for (auto& coordinates : *column) coordinates[axis] >>= 1;
  }
}

void round_to_32_bits(State& state) {
  for (auto* column : {&state.coordinates, &state.sites}) {
    for (auto& coordinates : *column) {
      for (int axis = 0; axis < 3; ++axis) {
        coordinates[axis] = widen_coordinate(narrow_coordinate<float>(coordinates[axis]));
      }
    }
  }
}

}  // namespace

Ranges ranges_of(const State& state, const Stage& stage, const Interactions& interactions) {
  const double unit = state.units.length;
  const double friction = stage.bath.thermostat == Thermostat::dpd ? stage.bath.cutoff / unit : 0;
  const auto cutoff_of = [&](const Interactions& each) {
    return std::max(longest_cutoff(each.pairs, state), friction);
  };
  const Interactions& last =
      stage.final_interactions ? *stage.final_interactions : stage.interactions;
  const double diameter = std::max(smallest_diameter(stage.interactions), smallest_diameter(last));
  return {.max_cutoff = cutoff_of(interactions),
          .widest_cutoff = std::max(cutoff_of(stage.interactions), cutoff_of(last)),
          .diameter = diameter > 0 ? diameter / unit : 1,
          .dt = stage.dt / state.units.time,
          .deforms = stage.deforms()};
}

FrameLimits limits_of(const State& state, const Ranges& ranges) {
  const double longest = state.precision == Precision::mixed ? longest_mixed_edge : longest_edge;
  return {state.frame.periodic, ranges.max_cutoff, longest * ranges.diameter,
          2 * ranges.widest_cutoff};
}

void choose_frame(State& state, const std::vector<Vec3d>& positions, const Ranges& ranges) {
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
    const double boxes = std::max(
        3 * (high - low), least_open_width(ranges, top_speed(state)) / state.box.width(axis));
    state.frame = state.frame.with_edge_scaled(axis, std::exp2(std::ceil(std::log2(boxes))));
    state.frame_centre = state.frame_centre + (low + high) / 2 * state.box.edge(axis);
  }
  choose_precision(state, ranges);
}

bool refit_frame(State& state, const Ranges& ranges) {
  const Box frame = state.frame;
  const Precision precision = state.precision;
  for (int axis = 0; axis < state.frame.dimensions; ++axis) {
    if (state.frame.periodic[axis]) continue;
    const double least_width = least_open_width(ranges, top_speed(state));
    while (state.frame.width(axis) < least_width || !keeps_to_middle(state, axis)) {
      double_edge(state, axis);
    }
  }
  check_cutoff(state, ranges);
  choose_precision(state, ranges);
  if (state.precision == Precision::mixed) round_to_32_bits(state);
  return state.frame != frame || state.precision != precision;
}

bool frame_suits(const State& state, const Ranges& ranges) {
  const double longest = limits_of(state, ranges).longest_edge / ranges.diameter;
  for (int axis = 0; axis < state.frame.dimensions; ++axis) {
    if (diameters_along(state, axis, ranges) > longest ||
        (!state.frame.periodic[axis] && state.frame.width(axis) < least_open_width(ranges))) {
      return false;
    }
  }
  return holds_cutoff(state, ranges);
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
