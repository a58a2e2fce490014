#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "cluster/body.hpp"
#include "cluster/force.hpp"
#include "core/device.hpp"
#include "warpstep/error.hpp"

namespace warpstep::parallel {
class Communicator;
}

namespace warpstep::cluster {

/// A body that attracts. With no mass it is an empty slot, and nobody's neighbour.
struct alignas(16) Source {
  Orbit orbit;
  double time;  ///< At which the orbit holds.
  double mass;  ///< Times G.
  double radius;
  std::int32_t label;
  std::uint32_t slot;  ///< Where it is stored, which settles the order of the sum.
};

/// A point at which the force is wanted. It does not feel sources that have its label.
struct Target {
  Vec3d position, velocity;
  std::int32_t label;
  // For `Watch::swept`.
  double look_back = 0;
  double radius = 0;
};

/// The force on any points from sources that stay on a device, by the same code that the block
/// steps use. Values should be in the units of a `Frame`.
class ForceSum {
 public:
  virtual ~ForceSum() = default;

  /// Replaces what their slots held. No slot may come twice between two sums.
  virtual void store(std::span<const Source> sources) = 0;
  /// Starts a sum over the first `slots` slots, with each source predicted to `time`. Slots that
  /// were never stored are empty. A sum that was not finished is dropped.
  virtual void begin(std::size_t slots, double time, double softening_squared,
                     std::span<const Target> targets, Watch watch = Watch::nearest) = 0;
  /// Waits for the last sum. The forces, one for each target, last until the next `begin`.
  virtual std::span<const Force> finish() = 0;

  /// Bytes held on the device.
  [[nodiscard]] virtual std::size_t memory() const = 0;
};

std::unique_ptr<ForceSum> make_force_sum(const Device& device, Precision precision);

/// Asked in each sum, and several times a second in a long one. True gives it up.
using GivesUp = std::function<bool()>;

class Interrupted : public Error {
 public:
  Interrupted() : Error("A sum of all forces was interrupted.") {}
};

/// In double precision, for the sums over all bodies that lie outside the block steps. Its `begin`
/// waits for the forces, and may throw Interrupted. The leader of `ranks`, if any, shares it with
/// them.
std::unique_ptr<ForceSum> make_interruptible_sum(const Device& device, GivesUp gives_up,
                                                 parallel::Communicator* ranks);

}  // namespace warpstep::cluster
