#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cluster/model.hpp"
#include "cluster/snapshot.hpp"
#include "cluster/state.hpp"
#include "cluster/workload.hpp"
#include "warpstep/tune/cost.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::cluster {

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

  /// The unit of work is about a microsecond's worth; see `Tariff`.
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
