#include "md/reshape.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "warpstep/error.hpp"

namespace warpstep::md {
namespace {

/// One edge, less a multiple of an earlier one.
struct Flip {
  int edge, base;
};
constexpr std::array<Flip, 3> flips = {{{2, 1}, {2, 0}, {1, 0}}};

double turns_needed(const Box& box, Flip flip) {
  if (flip.edge >= box.dimensions || !box.periodic[flip.edge] || !box.periodic[flip.base]) return 0;
  const double lean = box.edge(flip.edge)[flip.base] / box.edge(flip.base)[flip.base];
  return std::abs(lean) > FrameLimits::most_lean ? std::round(lean) : 0;
}

Edges flipped(const Edges& edges, Flip flip, double turns) {
  Edges map{1, 1, 1, 0, 0, 0};
  (flip.edge == 1 ? map.xy : flip.base == 0 ? map.xz : map.yz) = -turns;
  return product(edges, map);
}

void flip_particles(State& state, Flip flip, double turns) {
  __extension__ using Wide = __int128;
  const auto refuse = [] {
    throw InputError(
        "The shear has taken a particle past 2^31 boxes. Go on from final.gsd without its images.");
  };
  if (!(std::abs(turns) < 0x1p30)) refuse();
  const auto factor = static_cast<std::int64_t>(turns);
  for (std::size_t id = 0; id < state.size(); ++id) {
    const auto unwrapped = [&](int axis) {
      return (Wide{state.images[id][axis]} << 64) + state.coordinates[id][axis];
    };
    const Wide along = unwrapped(flip.base) + factor * unwrapped(flip.edge);
    const auto coordinate = static_cast<std::int64_t>(along);
    const auto image = static_cast<std::int64_t>((along - coordinate) >> 64);
    if (!std::in_range<std::int32_t>(image)) refuse();
    state.coordinates[id][flip.base] = coordinate;
    state.images[id][flip.base] = static_cast<std::int32_t>(image);
  }
  for (auto& site : state.sites) {
    site[flip.base] = static_cast<std::int64_t>(site[flip.base] + Wide{factor} * site[flip.edge]);
  }
}

/// Each open edge of `box` is scaled as `to`'s is against `from`'s, which is by a power of two.
Box with_open_edges_scaled(Box box, const Box& from, const Box& to) {
  for (int axis = 0; axis < box.dimensions; ++axis) {
    if (box.periodic[axis]) continue;
    box = box.with_edge_scaled(axis, to.edge(axis)[axis] / from.edge(axis)[axis]);
  }
  return box;
}

}  // namespace

Box reshaped(const Box& box, const Reshape& change) {
  auto parts = std::bit_cast<std::array<double, 6>>(edges_of(box));
  for (std::size_t part = 0; part < parts.size(); ++part) {
    parts[part] = change.edges[part].value_or(parts[part]);
  }
  auto edges = std::bit_cast<Edges>(parts);
  if (change.volume) {
    const auto moves = [&](int axis) { return axis < box.dimensions && box.periodic[axis]; };
    const int axes = (moves(0) ? 1 : 0) + (moves(1) ? 1 : 0) + (moves(2) ? 1 : 0);
    const double stretch = std::pow(*change.volume / volume(edges), 1.0 / axes);
    const auto along = [&](int axis) { return moves(axis) ? stretch : 1.0; };
    edges = product({along(0), along(1), along(2), 0, 0, 0}, edges);
  }
  const auto [xx, yy, zz, xy, xz, yz] = change.strain;
  return with_edges(box, product({1 + xx, 1 + yy, 1 + zz, xy, xz, yz}, edges));
}

Box upright(const Box& box) {
  Box result = box;
  for (const Flip flip : flips) {
    result = with_edges(result, flipped(edges_of(result), flip, turns_needed(result, flip)));
  }
  return result;
}

Box frame_for(const State& state, const Box& box) {
  return with_open_edges_scaled(box, state.box, state.frame);
}

void set_frame(State& state, const Edges& frame) {
  const Box next = with_edges(state.frame, frame);
  state.box = with_open_edges_scaled(next, state.frame, state.box);
  state.frame = next;
}

void flip_tilts(State& state) {
  for (const Flip flip : flips) {
    const double turns = turns_needed(state.frame, flip);
    if (turns == 0) continue;
    flip_particles(state, flip, turns);
    set_frame(state, flipped(edges_of(state.frame), flip, turns));
    set_goal(state, flipped(goal_of(state), flip, turns));
  }
}

Edges goal_of(const State& state) { return std::bit_cast<Edges>(state.frame_goal); }

void set_goal(State& state, const Edges& goal) {
  state.frame_goal = std::bit_cast<std::array<double, 6>>(goal);
}

}  // namespace warpstep::md
