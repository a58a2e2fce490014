#pragma once

#include "core/configuration.hpp"
#include "run/md/box_keys.hpp"

namespace warpstep::run {

Box replicated(const Box& box, const Counts& copies);

/// Copy after copy, with x fastest, each a whole number of edges from the others. Molecules and
/// bodies stay whole and get labels of their own; one that closes on itself through a face becomes
/// one that runs through all the copies along it.
Configuration replicated(const Configuration& start, const Counts& copies);

}  // namespace warpstep::run
