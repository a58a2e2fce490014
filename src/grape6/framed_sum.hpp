#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "cluster/force_sum.hpp"
#include "cluster/frame.hpp"
#include "grape6/source_table.hpp"

namespace warpstep::grape6 {

/// A `cluster::ForceSum` in the caller's units. Nobody says what system the sources belong to, or
/// when it becomes another, so the frame and the precision follow what is written and asked.
class FramedSum {
 public:
  /// The table must outlive this, and not be updated between a `begin` and its `finish`.
  FramedSum(Device device, const SourceTable& table) : device_(std::move(device)), table_(table) {}

  /// `changed` is what the table's last update returned. The targets must last until `finish`.
  void begin(std::span<const std::uint32_t> changed, double softening_squared,
             std::span<const cluster::Target> targets);
  /// The forces last until the next `begin`, and may be asked for again.
  std::span<const cluster::Force> finish();

 private:
  /// Bounds on sources and targets at the time of a sum, in the frame's units.
  struct Extent {
    double distance = 0;
    double speed = 0;
    double lightest = std::numeric_limits<double>::infinity();
    double heaviest = 0;

    [[nodiscard]] bool within_twice(const Extent& other) const;
  };

  /// The reciprocals of the frame's units, which spare each write a dozen divisions.
  struct Factors {
    double length, time, speed, acceleration, jerk, mass;
  };

  [[nodiscard]] bool frame_is_stale(std::size_t changed) const;
  void choose_frame();
  void stage_all();
  void stage_source(std::size_t slot);
  void stage_targets();
  [[nodiscard]] Extent staged_extent() const;
  [[nodiscard]] Vec3d framed_position(Vec3d position, double time) const;
  [[nodiscard]] Vec3d framed_velocity(Vec3d velocity) const;
  void start();
  void collect();
  cluster::ForceSum& sum();

  Device device_;
  const SourceTable& table_;
  std::unique_ptr<cluster::ForceSum> mixed_sum_, full_sum_;  ///< Each is made when first needed.

  cluster::Frame frame_;
  Factors per_{};
  double epoch_ = 0;  ///< When the frame's origin was at `frame_.origin`.
  Precision precision_ = Precision::mixed;
  std::optional<Extent> framed_extent_;  ///< What the frame was chosen for, if one was.
  std::size_t framed_slots_ = 0;
  std::size_t changes_since_ = 0;

  std::span<const cluster::Target> targets_;
  double softening_squared_ = 0;
  std::vector<cluster::Source> staged_sources_;
  std::vector<cluster::Target> staged_targets_;
  std::vector<cluster::Force> forces_;
  bool pending_ = false;
};

inline bool is_finite(Vec3d value) {
  return std::isfinite(value.x) && std::isfinite(value.y) && std::isfinite(value.z);
}

inline bool is_finite(const cluster::Force& force) {
  return is_finite(force.acceleration) && is_finite(force.jerk) && std::isfinite(force.potential);
}

}  // namespace warpstep::grape6
