#pragma once

#include <cstdint>
#include <vector>

#include "warpstep/tune/cover.hpp"

namespace warpstep::test {

/// Kernels that take from few registers to many, with and without static shared memory.
std::vector<const void*> sample_kernels();

/// Launches a kernel on the cover and counts the cells that it visited exactly once; -1 on an
/// error.
std::int64_t cells_visited_once(const tune::Cover& cover, const tune::Index<3>& extents);

}  // namespace warpstep::test
