#pragma once

#include <string>
#include <vector>

#include "core/configuration.hpp"

namespace warpstep::io {

/// One frame of a particle file. Every number in it is finite, every mass is positive, and a box,
/// if there is one, has a volume.
struct Frame {
  Configuration configuration;
  /// What the file holds and `configuration` cannot, such as bonds: sentences for the user.
  std::vector<std::string> warnings;
};

}  // namespace warpstep::io
