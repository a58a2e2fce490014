#pragma once

#include <cstdint>
#include <vector>

#include "cluster/body.hpp"
#include "cluster/frame.hpp"

namespace warpstep::cluster {

/// The integrator's own state, in the units of `frame`: each body at the start of its present step.
struct State {
  Frame frame;
  double epoch = 0;       ///< The user's time at tick 0.
  double tick = 0;        ///< The length of one, a power of two.
  std::int64_t now = 0;   ///< The tick of the last block step.
  std::size_t stars = 0;  ///< They come first, and the tracers after them.
  std::vector<std::uint32_t> rows;
  std::vector<Body> bodies;
  std::vector<Level> levels;
  std::vector<Bend> bends;  ///< One for each star, if near misses are watched for.
};

std::uint64_t state_hash(const State& state);

}  // namespace warpstep::cluster
