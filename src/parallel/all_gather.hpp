#pragma once

#include <cstddef>

#include "parallel/communicator.hpp"

namespace warpstep::parallel {

/// Each rank has filled its `equal_share` of an array of `count` items, and is left with them all.
/// The array may lie on a card if the ranks take device memory. Every rank makes the call.
void all_gather(Communicator& ranks, void* items, std::size_t count, std::size_t item_bytes);

}  // namespace warpstep::parallel
