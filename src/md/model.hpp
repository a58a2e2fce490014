#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/device.hpp"

/// The physics of a run in the user's units, already validated.
namespace warpstep::md {

enum class Shift { none, energy, force };
enum class Method { nve, nvt };

/// One potential between one unordered pair of types. Several on the same pair add up.
struct PairInteraction {
  std::size_t first_type = 0, second_type = 0;
  std::string_view potential;      ///< A name from `potentials()`.
  std::vector<double> parameters;  ///< In the order of that potential's `parameters`.
  double cutoff = 0;               ///< Zero switches the pair off.
  Shift shift = Shift::none;
};

/// A value that moves linearly over a stage.
struct Ramp {
  double from = 0, to = 0;
};

struct Stage {
  Method method = Method::nve;
  double dt = 0;
  std::int64_t steps = 0;
  Ramp temperature;  ///< nvt only; positive.
  double tau = 0;    ///< nvt only; positive.
  std::vector<PairInteraction> pairs;
};

struct PotentialInfo {
  std::string_view name;
  std::vector<std::string_view> parameters;
};

const std::vector<PotentialInfo>& potentials();

}  // namespace warpstep::md
