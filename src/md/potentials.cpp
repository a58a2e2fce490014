#include "md/potentials.hpp"

#include <cmath>

#include "md/physics.hpp"

namespace warpstep::md {

using physics::LennardJones;

const std::vector<PotentialInfo>& potentials() {
  static const std::vector<PotentialInfo> all = {
      {LennardJones::name, {LennardJones::parameters.begin(), LennardJones::parameters.end()}}};
  return all;
}

std::optional<Scales> scales_of(const PairInteraction& pair) {
  if (pair.cutoff == 0) return std::nullopt;
  const Scales scales = LennardJones::scales(pair.parameters.at(0), pair.parameters.at(1));
  if (scales.length == 0 || scales.energy == 0) return std::nullopt;
  return Scales{.length = std::abs(scales.length), .energy = std::abs(scales.energy)};
}

std::array<double, 2> coefficients_of(const PairInteraction& pair, const Units& units) {
  return LennardJones::coefficients(pair.parameters.at(0) / units.energy(),
                                    pair.parameters.at(1) / units.length);
}

}  // namespace warpstep::md
