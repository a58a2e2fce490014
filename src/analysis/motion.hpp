#pragma once

#include <optional>
#include <vector>

#include "core/configuration.hpp"

namespace warpstep::analysis {

/// How far each particle has moved since the first frame, beyond what the deformation of the box
/// and the drift of the whole would have moved it.
class Motion {
 public:
  explicit Motion(bool keep_drift) : keep_drift_(keep_drift) {}

  /// Frames have the same particles. With no `images` to count crossings, each particle is taken to
  /// have gone the shortest way. `strain` tells a large shear from a flip of the tilt.
  void advance(const Configuration& frame, bool has_images, std::optional<double> strain);

  [[nodiscard]] const std::vector<Vec3d>& moved() const { return moved_; }
  /// As a fraction of the box, among the moves that were taken to be the shortest.
  [[nodiscard]] double longest_guess() const { return longest_guess_; }
  /// Whether a particle went over half the box between two frames with the same image counts.
  [[nodiscard]] bool jumped() const { return jumped_; }

 private:
  bool keep_drift_;
  std::vector<Vec3d> moved_;
  double longest_guess_ = 0;
  bool jumped_ = false;

  // Of the frame before.
  Box box_;
  std::vector<Vec3d> positions_;
  std::vector<Vec3i> images_;
  bool had_images_ = false;
  std::optional<double> strain_;
};

}  // namespace warpstep::analysis
