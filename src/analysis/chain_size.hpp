#pragma once

#include <cstddef>
#include <map>

#include "analysis/table.hpp"
#include "core/configuration.hpp"

namespace warpstep::analysis {

/// The sizes of molecules, averaged over frames and over those with the same number of beads.
class ChainSize {
 public:
  /// Molecules are what bonds join, or with no bonds what has one label. Throws InputError for a
  /// frame that has neither.
  void add(Configuration frame, bool has_images);

  /// `beads`; the `chains` of that length in a frame; `gyration_squared`; and for linear ones
  /// `end_to_end_squared`.
  [[nodiscard]] Table table() const;

 private:
  struct Sums {
    double chains = 0;
    double gyration = 0;
    double linear_chains = 0;
    double end_to_end = 0;
  };

  double frames_ = 0;
  std::map<std::size_t, Sums> by_length_;
};

}  // namespace warpstep::analysis
