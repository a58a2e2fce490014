#pragma once

#include <vector>

#include "warpstep/tune/cost.hpp"

namespace warpstep::tune {

/// Watches the price of one plan for a lasting change, as when a gas condenses.
class DriftWatch {
 public:
  void add(const Cost& batch);
  [[nodiscard]] bool drifted() const;

 private:
  Cost window_;
  std::vector<double> first_;   ///< The prices of the first few windows.
  std::vector<double> latest_;  ///< And of the last few after those.
};

}  // namespace warpstep::tune
