#pragma once

#include <cstddef>
#include <vector>

#include "tune/lattice.hpp"

namespace warpstep::tune {

/// The ways in which two plans can be alike. The model learns how much each matters.
class Features {
 public:
  /// `lattice` must outlive this.
  explicit Features(const Lattice& lattice);

  /// For each feature, how much it is expected to matter.
  [[nodiscard]] const std::vector<float>& weights() const { return weights_; }
  void append(Point point, std::vector<float>& row) const;

 private:
  struct Feature {
    std::size_t knob = 0;
    std::vector<float> by_value;
  };

  const Lattice* lattice_;
  std::vector<Feature> features_;
  std::vector<float> weights_;
};

}  // namespace warpstep::tune
