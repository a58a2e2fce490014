#pragma once

#include <array>
#include <vector>

#include "core/configuration.hpp"
#include "md/model.hpp"

/// All pairs in double precision, written from the formulas and sharing no code with the engines.
namespace warpstep::test {

struct Reference {
  double energy = 0;
  std::array<double, 6> virial{};  ///< xx, yy, zz, xy, xz, yz.
  std::vector<Vec3d> forces;
  double energy_scale = 0;  ///< The sum of the terms' sizes, against which rounding is judged.

  [[nodiscard]] double virial_trace() const { return virial[0] + virial[1] + virial[2]; }
};

Reference all_pairs(const Configuration& system, const std::vector<md::PairInteraction>& pairs);

/// Velocity Verlet at constant energy. Positions are left unwrapped.
Configuration verlet(Configuration system, const md::Stage& stage);

Vec3d unwrapped(const Configuration& system, std::size_t id);

/// The root mean square difference over the root mean square of `expected`; absolute if that is 0.
double relative_error(const std::vector<Vec3d>& found, const std::vector<Vec3d>& expected);

}  // namespace warpstep::test
