#pragma once

#include <cstddef>
#include <utility>

namespace warpstep::parallel {

/// A rank's equal share of `count` things, as its first and the first of the next rank.
constexpr std::pair<std::size_t, std::size_t> equal_share(std::size_t count, int rank, int ranks) {
  return {count * rank / ranks, count * (rank + 1) / ranks};
}

}  // namespace warpstep::parallel
