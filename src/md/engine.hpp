#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "md/integrator.hpp"
#include "md/pair_table.hpp"
#include "md/quanta.hpp"
#include "md/state.hpp"
#include "warpstep/tune/cost.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::md {

inline constexpr std::uint32_t no_particle = 0xFFFFFFFF;

/// How a batch of steps ended.
struct Outcome {
  tune::Cost cost;  ///< Work is steps, and upkeep is the rebuilding of lists.
  /// The last step was good, but took a particle past `Geometry::max_coordinate`.
  bool outgrown = false;
  /// The smallest id whose force was past summing, or whose move broke `Geometry::max_move`. That
  /// step did not happen: the state is the last good one.
  std::uint32_t blown_up = no_particle;
};

/// Tensors are in the order xx, yy, zz, xy, xz, yz.
struct Totals {
  Total energy;                  ///< Over pairs, in `energy_quantum`.
  std::array<Total, 6> virial;   ///< r_a f_b over pairs, in `energy_quantum`.
  std::array<Total, 6> kinetic;  ///< m v_a v_b with synchronised velocities, in `kinetic_quantum`.
};

struct Measurement {
  Totals totals{};
  int force_exponent = 0;  ///< The present one, which `energy_quantum` follows.
  /// The smallest id with a term past summing; the totals then mean nothing.
  std::uint32_t overlapping = no_particle;
};

/// What planning needs to know of a system, in internal units.
struct Workload {
  std::int64_t particles = 0;
  Box frame;
  double max_cutoff = 0;
  double density = 0;      ///< As the particles feel it: a droplet's, not its box's.
  double step_length = 0;  ///< Root mean square distance that a particle moves in a step.
  Precision precision = Precision::mixed;
  PairForm form = PairForm::single;
  double length_unit = 1;  ///< Plans give lengths in the user's units: internal times this.
};

/// The stepping of one stage in one frame, on one device. A new stage or frame gets a new engine,
/// built from a State, a PairTable and an Integrator; it gauges the typical force if the state is
/// at the stage's start.
///
/// A step is these phases, which an engine may fuse where nothing stands between them:
///
///   phase    reads                      writes             sums
///   rebuild  all coordinates, if stale  order, list
///   pairs    neighbours' coordinates    forces             forces, under the third law
///   update   own force and state        the next state     m v^2, and the alarms
///   arrive   the update's sums          friction, quantum  the gauge, when it is due
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Enqueues a batch of up to `steps` steps, and may return before it ends. Once the frame is
  /// outgrown or the run has blown up, batches do nothing and say the same again.
  virtual void advance(std::int64_t steps, const tune::Plan& plan) = 0;
  /// The outcome of the oldest batch not yet collected: nothing if there is none, or if it is still
  /// running and `wait` is false.
  virtual std::optional<Outcome> collect(bool wait) = 0;

  // These look and change nothing. Every batch must have been collected.
  virtual Measurement measure(const tune::Plan& plan) = 0;
  /// Overwrites what stepping changes: step, friction, force exponent, coordinates, images and
  /// velocities.
  virtual void read(State& state) = 0;
  /// Overwrites the velocities with those at the instant of the positions.
  virtual void read_synchronized(const tune::Plan& plan, std::vector<Vec3d>& velocities) = 0;
  /// Bytes held for particles and lists, on the device that steps.
  [[nodiscard]] virtual std::size_t memory() const = 0;
};

}  // namespace warpstep::md
