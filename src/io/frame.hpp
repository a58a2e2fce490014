#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/configuration.hpp"

namespace warpstep::io {

/// One frame of a particle file. Every number in it is finite and every mass is positive. A box has
/// positive `lx` and `ly`, but `lz` may be zero: only the run knows whether it has two dimensions.
struct Frame {
  Configuration configuration;
  /// What the file holds and `configuration` cannot, such as bonds: sentences for the user.
  std::vector<std::string> warnings;
  /// Where a file has these and neither velocities nor masses, as ASE saves atoms.
  std::vector<Vec3d> momenta{};
};

/// Gravity has massless tracers, which molecular dynamics cannot move.
enum class ZeroMass : bool { refused, allowed };

/// Throws InputError, beginning with `where`, unless `configuration` is as Frame promises.
void check_frame(const Configuration& configuration, std::string_view where,
                 ZeroMass zero_mass = ZeroMass::refused);

}  // namespace warpstep::io
