#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cluster/gravity_at.hpp"
#include "cluster/model.hpp"
#include "cluster/record.hpp"
#include "cluster/snapshot.hpp"
#include "cluster/state.hpp"
#include "cluster/workload.hpp"
#include "warpstep/tune/cost.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::cluster {

/// A star cluster on a device, stepped by `tune::drive`:
///
///     simulation.aim_at(time);
///     tune::drive(simulation, tuner, endless, [&](auto) { return !simulation.arrived(); });
///     const Snapshot& then = simulation.snapshot();
///
/// Aiming and looking never change an orbit. Whatever sums all forces throws Interrupted once
/// `gives_up` says so, and leaves the simulation as it was. With `ranks`, it lives on their leader,
/// and the others serve it: see ranks.hpp.
class Simulation {
 public:
  /// Throws InputError, naming the bodies, if they cannot be started.
  Simulation(System system, const Stage& stage, const Device& device, GivesUp gives_up = {},
             parallel::Communicator* ranks = nullptr);
  /// Goes on from a record, without a force. `system` has no bodies. The stage's duration is the
  /// record's, until `set_duration`. Throws InputError if the three do not belong together.
  Simulation(Record record, System system, const Stage& stage, const Device& device,
             GivesUp gives_up = {}, parallel::Communicator* ranks = nullptr);
  Simulation(Simulation&&) noexcept;
  Simulation& operator=(Simulation&&) noexcept;
  ~Simulation();

  /// Brings every body to the end of the present stage, which it has arrived at, and starts anew.
  void begin_stage(const Stage& stage);
  /// Starts anew from a snapshot that was edited, with other constants, even if it has stopped.
  /// Rows may have been added or marked as gone. Throws InputError, and then nothing has changed.
  void restart(Snapshot start, System system, const Stage& stage);
  /// Moves the end of the present stage, to a time that no block step has passed. The orbits are
  /// those of a stage that was so long from the start, unless the shorter one's limits held a step.
  void set_duration(double duration);

  /// Lets the block steps go as far as this time, which is kept between `time()` and `end_time()`.
  void aim_at(double time);
  /// Whether no block step is left before that time, or a collision has stopped the run.
  [[nodiscard]] bool arrived() const;
  /// Whether two stars have touched under `OnCollision::stop`. Nothing moves after that.
  [[nodiscard]] bool stopped();

  /// The unit of work is about a microsecond's worth; see `Tariff`.
  void advance(std::int64_t work, const tune::Plan& plan);
  /// Throws RunError, naming the stars, if their step has become too short.
  std::optional<tune::Cost> collect(bool wait);

  /// Of the last block step collected.
  [[nodiscard]] double time() const;
  [[nodiscard]] double aim() const;
  [[nodiscard]] double end_time() const;
  [[nodiscard]] double duration() const;  ///< Of the present stage.
  /// Whether a block step has gone beyond this time, so that it cannot be looked at any more.
  [[nodiscard]] bool has_passed(double time) const;
  [[nodiscard]] Counts counts() const;  ///< Over all stages.
  /// At the present steps, for the tuner.
  [[nodiscard]] std::int64_t expected_work(double duration) const;

  // These need all batches collected.
  /// At the time aimed at if it has arrived there, and else at `time()`. It is taken from a copy,
  /// for up to two evaluations of all forces in double precision.
  const Snapshot& snapshot();
  /// At `time()` by the predictor alone: at once, less exact, and with no potentials or energies.
  Snapshot sketch();
  /// All from the one of this number on, in an order that no plan can change. Those in the partial
  /// steps at the stage's end come last, and are taken back if the end is moved.
  std::vector<Event> events(std::size_t first = 0);
  /// If it has stopped: all stars that touch, some pairs twice. `events` has only the first.
  std::vector<Event> contacts();
  /// Of the snapshot's stars and the stage's fields; see `cluster::gravity_at`.
  Gravity gravity_at(std::vector<Target> targets);
  Record record();
  const State& state();

  [[nodiscard]] const System& system() const;  ///< With no bodies.
  [[nodiscard]] const Workload& workload() const;
  [[nodiscard]] tune::Proposal proposal() const;
  /// Bytes held on the device.
  [[nodiscard]] std::size_t memory() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace warpstep::cluster
