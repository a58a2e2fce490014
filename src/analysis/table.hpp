#pragma once

#include <string>
#include <vector>

namespace warpstep::analysis {

struct Column {
  /// May hold the names of types, which are the user's text.
  std::string name;
  std::vector<double> values{};  ///< NaN where there was nothing to average.
};

/// Columns of one length.
using Table = std::vector<Column>;

}  // namespace warpstep::analysis
