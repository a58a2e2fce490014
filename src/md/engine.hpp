#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "md/census.hpp"
#include "md/integrator.hpp"
#include "md/look_sums.hpp"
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
  /// The last step was good, but took a particle past `Geometry::max_coordinate`, or the frame past
  /// its limits.
  bool outgrown = false;
  bool converged = false;  ///< See `Verdict`.
  /// The smallest id whose force was past summing, or whose move broke `Geometry::max_move`. That
  /// step did not happen: the state is the last good one.
  std::uint32_t blown_up = no_particle;

  [[nodiscard]] bool stopped() const { return outgrown || converged || blown_up != no_particle; }
};

/// Tensors are in the order xx, yy, zz, xy, xz, yz.
struct Totals {
  Total energy;                  ///< Over pairs, in `energy_quantum`.
  std::array<Total, 6> virial;   ///< r_a f_b over pairs, in `energy_quantum`.
  std::array<Total, 6> kinetic;  ///< m v_a v_b with synchronised velocities, in `kinetic_quantum`.
  std::array<Total, look_sum::count>
      others;  ///< In `kinetic_quantum`; zero for a plain integrator.
};

struct Measurement {
  Totals totals{};
  double max_force2 = 0;   ///< Under FIRE: the largest `Sight::mobile_force2`.
  int force_exponent = 0;  ///< The present one, which `energy_quantum` follows.
  /// The smallest id with a term past summing; the totals then mean nothing.
  std::uint32_t overlapping = no_particle;
};

/// What planning needs to know of a system, in internal units.
struct Workload {
  std::int64_t particles = 0;
  Box frame;
  double max_cutoff = 0;
  double density = 0;        ///< As the particles feel it: a droplet's, not its box's.
  double step_length = 0;    ///< Root mean square distance that a particle moves in a step.
  bool diffuses = false;     ///< Whether those moves add up as a random walk.
  double skin_per_step = 0;  ///< What a ramp of the box, or a shear, uses up.
  Precision precision = Precision::mixed;
  PairForm form = PairForm::single;
  bool plain = true;     ///< See `Integrator`.
  bool deforms = false;  ///< Likewise.
  bool excludes = false;
  CutoffMoments cutoffs{};  ///< Over all pairs.
  /// The range of a typical pair: the skin follows it. Less than `max_cutoff` where sizes differ.
  double usual_cutoff = 0;
  double neighbors = 0;    ///< The mean number within their own cutoffs of a particle.
  double length_unit = 1;  ///< Plans give lengths in the user's units: internal times this.
};

struct TermTables;  // See wiring.hpp.

/// What an engine is made from. It keeps none of these references.
struct Setting {
  const State& state;
  const Structure& structure;
  const Stage& stage;
  const Interactions& interactions;  ///< As far along their ramp as the state is.
  const PairTable& pairs;
  const TermTables& terms;
  const Integrator& integrator;
  const Workload& workload;
};

/// The particles at one instant, in id order and internal units.
struct Sighting {
  std::vector<Vec3<std::int64_t>> coordinates;
  std::vector<Vec3i> images;
  std::vector<Vec3d> velocities;  ///< At the instant of the positions.
  std::vector<Vec3d> forces;      ///< Empty unless they were asked for.

  static Sighting sized(std::size_t count, bool with_forces) {
    return {std::vector<Vec3<std::int64_t>>(count), std::vector<Vec3i>(count),
            std::vector<Vec3d>(count), std::vector<Vec3d>(with_forces ? count : 0)};
  }
};

/// The stepping of one stage in one frame, on one device. A new stage or frame gets a new engine,
/// built from a Setting; it gauges the typical force if the state is
/// at the stage's start.
///
/// A step is these phases, which an engine may fuse where nothing stands between them:
///
///   phase    reads                      writes             sums
///   rebuild  all coordinates, if stale  order, list
///   pairs    neighbours' coordinates    forces             forces; the virial, for a barostat
///   update   own force and state, and   the next state     `step_sum`, and the alarms
///            linked coordinates
///   arrive   the sums                   moment, quantum    the gauge, when it is due
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// Enqueues a batch of up to `steps` steps, and may return before it ends. Once the frame is
  /// outgrown, or the run has converged or blown up, batches do nothing and say the same again.
  virtual void advance(std::int64_t steps, const tune::Plan& plan) = 0;
  /// The outcome of the oldest batch not yet collected: nothing if there is none, or if it is still
  /// running and `wait` is false.
  virtual std::optional<Outcome> collect(bool wait) = 0;

  // Every batch must have been collected before the rest. These look and change nothing.
  virtual Measurement measure(const tune::Plan& plan) = 0;
  [[nodiscard]] virtual Moment moment() const = 0;
  /// Overwrites the force exponent, coordinates, images, velocities and headings.
  virtual void read(State& state) = 0;
  /// Takes a copy as quickly as it can. Any thread may make the call, once, and the engine may step
  /// on or be gone by then.
  virtual std::function<Sighting()> sight(const tune::Plan& plan, bool with_forces) = 0;

  // These spare the making of a new engine. Neither gauges, and the precision, the form, the stage
  // and the kinds of interaction stay as they were.
  /// Takes the numbers of the interactions and the integrator anew, and nothing of the state but
  /// its units. The list is kept unless a reach has changed.
  virtual void set_interactions(const Setting& setting) = 0;
  /// Takes the integrator, the moment, the force exponent and all particles' coordinates, images,
  /// velocities and diameters anew, and is no longer outgrown. Only a frame that deforms may
  /// differ.
  virtual void set_state(const Setting& setting) = 0;

  /// Bytes held for particles and lists, on the device that steps.
  [[nodiscard]] virtual std::size_t memory() const = 0;
};

inline Moment moment_of(const State& state) {
  return {.step = state.step, .frame = edges_of(state.frame), .control = state.control};
}

}  // namespace warpstep::md
