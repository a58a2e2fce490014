#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cluster/model.hpp"
#include "cluster/state.hpp"
#include "cluster/workload.hpp"
#include "warpstep/tune/cost.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::cluster {

/// Something that happened to a body, in the user's units and frame.
struct Event {
  enum class Kind : std::uint8_t {
    hit,        ///< A tracer touched the star `other`, and was removed.
    min_dt,     ///< A tracer needed too short a step near the star `other`, and was removed.
    escape,     ///< A tracer passed the escape radius, and was removed.
    merger,     ///< A star was merged into `other`.
    collision,  ///< Two stars touched, and the run stops.
  };

  Kind kind;
  double time;  ///< Of first contact, by interpolation, where bodies touch.
  std::size_t body;
  std::optional<std::size_t> other;
};

/// A tracer's least distance from any star so far, by interpolation between its steps.
struct Approach {
  double distance = 0;
  std::optional<std::size_t> star;  ///< None for a star, and where there are no stars.
};

/// Every body at one instant, in the user's units, frame and order.
struct Snapshot {
  double time = 0;
  Bodies bodies;  ///< One that is gone is as it was when it went.
  std::vector<bool> gone;
  std::vector<bool> is_tracer;
  std::vector<Approach> approaches;
  /// For each unit of a star's mass, from the other stars and from the fields; zero for a tracer.
  std::vector<double> potentials, field_potentials;
  /// Of the stars alone. `potential_energy` is mutual, and `merger_energy` is what mergers have
  /// taken out of the three others, so the sum of all four is conserved.
  double kinetic_energy = 0, potential_energy = 0, field_energy = 0, merger_energy = 0;
};

struct Counts {
  std::int64_t block_steps = 0;
  std::int64_t particle_steps = 0;
  std::int64_t pair_evaluations = 0;
};

/// A star cluster on a device, stepped by `tune::drive`:
///
///     simulation.aim_at(time);
///     tune::drive(simulation, tuner, endless, [&](auto) { return !simulation.arrived(); });
///     const Snapshot& then = simulation.snapshot();
///
/// Aiming and looking never change an orbit.
class Simulation {
 public:
  /// Throws InputError, naming the bodies, if they cannot be started.
  Simulation(System system, const Stage& stage, const Device& device);
  Simulation(Simulation&&) noexcept;
  Simulation& operator=(Simulation&&) noexcept;
  ~Simulation();

  /// Brings every body to the end of the present stage, which it has arrived at, and starts anew.
  void begin_stage(const Stage& stage);

  /// Lets the block steps go as far as this time, which lies between the last one aimed at and
  /// `end_time()`.
  void aim_at(double time);
  /// Whether no block step is left before that time, or a collision has stopped the run.
  [[nodiscard]] bool arrived() const;
  /// Whether two stars have touched under `OnCollision::stop`. Nothing moves after that.
  [[nodiscard]] bool stopped() const;

  /// The unit of work is about a microsecond's worth; see `Workload`.
  void advance(std::int64_t work, const tune::Plan& plan);
  /// Throws RunError, naming the stars, if their step has become too short.
  std::optional<tune::Cost> collect(bool wait);

  /// Of the last block step collected.
  [[nodiscard]] double time() const;
  [[nodiscard]] double end_time() const;
  [[nodiscard]] Counts counts() const;  ///< Over all stages.
  /// At the present steps, for the tuner.
  [[nodiscard]] std::int64_t expected_work(double duration) const;

  // These need all batches collected.
  /// At the time aimed at if it has arrived there, and else at `time()`. It is taken from a copy,
  /// for up to two evaluations of all forces in double precision.
  const Snapshot& snapshot();
  /// The events since the last call, in an order that no plan can change.
  std::vector<Event> take_events();
  const State& state();

  [[nodiscard]] const Workload& workload() const;
  [[nodiscard]] tune::Proposal proposal() const;
  /// Bytes held on the device.
  [[nodiscard]] std::size_t memory() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace warpstep::cluster
