#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/configuration.hpp"

namespace warpstep::io {

/// A number that belongs to a whole frame: in GSD, the chunk `log/NAME`.
struct LogValue {
  std::string name;
  double value = 0;

  bool operator==(const LogValue&) const = default;
};

/// One frame of a particle file. Every number in it is finite and every mass is positive. A box has
/// positive `lx` and `ly`, but `lz` may be zero: only the run knows whether it has two dimensions.
struct Frame {
  Configuration configuration;
  /// What the file holds and `configuration` cannot, such as charges: sentences for the user.
  std::vector<std::string> warnings;
  /// Where a file has these and neither velocities nor masses, as ASE saves atoms.
  std::vector<Vec3d> momenta{};

  /// For each particle, in rising order: the file's ids, or those of a subset that is to be
  /// written. Empty if there are none. The topology always refers to rows.
  std::vector<std::int64_t> ids{};
  /// Where the file puts the middle of its box. Positions are never shifted by it.
  Vec3d centre{};

  std::optional<double> time{};
  std::optional<double> strain{};  ///< The shear strain so far, which the tilt gives only modulo 1.
  std::string stage{};             ///< The name of the run's stage; empty if it is not known.
  std::vector<LogValue> log{};     ///< Besides the time and the strain.

  // What a reader found.
  bool has_step = false;  ///< Otherwise `configuration.step` is 0.
  /// The file counts crossings of the box, in `images` or, if those are empty, by unwrapped
  /// positions.
  bool has_images = false;
  /// Results and remarks in the file, such as energies. A run loses nothing by them, and so they
  /// draw no warning; a conversion does.
  std::vector<std::string> passed_over{};
};

/// Gravity has massless tracers, which molecular dynamics cannot move.
enum class ZeroMass : bool { refused, allowed };

/// Throws InputError, beginning with `where`, unless `configuration` is as Frame promises.
void check_frame(const Configuration& configuration, std::string_view where,
                 ZeroMass zero_mass = ZeroMass::refused);

/// The warning about what a file holds and no frame can.
[[nodiscard]] std::string not_used(std::string_view file, const std::vector<std::string>& things);

}  // namespace warpstep::io
