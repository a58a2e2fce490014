#pragma once

#include <cstddef>
#include <vector>

#include "warpstep/tune/space.hpp"

namespace warpstep::tune {

/// One way in which the values of a knob can be alike. Two values are min(1, difference^2) apart,
/// so a feature that takes whole numbers only says whether they differ.
struct Feature {
  std::size_t knob = 0;
  std::vector<float> by_value;
  float weight = 0;  ///< How much it is expected to matter, before anything is learnt.
};

std::vector<Feature> features_of(const std::vector<Knob>& knobs);

}  // namespace warpstep::tune
