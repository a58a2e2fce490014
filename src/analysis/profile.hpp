#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analysis/table.hpp"
#include "core/configuration.hpp"

namespace warpstep::analysis {

/// Density, flow and temperature in slabs parallel to two faces of the box, averaged over frames.
/// Slabs are equal fractions of the box, and so follow one that changes.
class Profile {
 public:
  Profile(int axis, std::size_t slabs) : axis_(axis), count_(slabs) {}

  /// A frame has a box, whose middle is at `centre`, and the types of the first. Returns how many
  /// particles were beyond an open face, and so in no slab.
  std::size_t add(const Configuration& frame, Vec3d centre);

  /// The coordinate; `density` of all particles and of each type; and where frames have velocities
  /// `vx`, `vy`, `vz` and `temperature`.
  [[nodiscard]] Table table() const;

 private:
  /// Sums over particles and frames. `offset` is the distance from the slab's middle.
  struct Slab {
    std::vector<double> members{};  ///< By type.
    double moving = 0;              ///< Those that had a velocity.
    // These are weighted by mass.
    double mass = 0;
    double offset = 0;
    double offset_squared = 0;
    Vec3d velocity{};
    Vec3d offset_velocity{};
    double speed_squared = 0;

    [[nodiscard]] double temperature(int dimensions) const;
  };

  int axis_;
  std::size_t count_;
  int dimensions_ = 3;
  std::vector<std::string> type_names_;
  std::vector<double> members_;
  bool has_velocities_ = false;
  std::vector<Slab> slabs_;

  // Sums over frames.
  double frames_ = 0;
  double volumes_ = 0;
  double lengths_ = 0;
  double centres_ = 0;
};

}  // namespace warpstep::analysis
