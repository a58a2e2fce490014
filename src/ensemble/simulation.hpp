#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "core/device.hpp"
#include "ensemble/model.hpp"
#include "ensemble/planning.hpp"
#include "ensemble/results.hpp"
#include "ensemble/state.hpp"
#include "ensemble/workload.hpp"
#include "warpstep/tune/cost.hpp"
#include "warpstep/tune/space.hpp"

namespace warpstep::ensemble {

/// An ensemble on a device, stepped by `tune::drive`:
///
///     simulation.aim_at({.value = 100});  // or leave it aimed at the end of the stage
///     tune::drive(simulation, tuner, endless, [&](auto) { return !simulation.arrived(); });
///     const Snapshot& then = simulation.snapshot();
///
/// Aiming and looking never change an orbit. A system's bits depend on itself, its stages and the
/// kind of device, and on nothing else.
class Simulation {
 public:
  /// Throws InputError or BadSystem. At most `memory_limit` bytes of systems are on the device at
  /// once; by default, what fits.
  Simulation(Ensemble ensemble, const Stage& stage, const Device& device,
             std::optional<std::size_t> memory_limit = {});
  /// Between stages: only `begin_stage` gives it an aim, a workload and a proposal.
  Simulation(Ensemble ensemble, const Device& device, std::optional<std::size_t> memory_limit = {});
  /// Goes on from `state()` and the stage that it was in, aimed at the end of that. Throws
  /// InputError if they do not fit.
  Simulation(State state, const Stage& stage, const Device& device,
             std::optional<std::size_t> memory_limit = {});
  Simulation(Simulation&&) noexcept;
  Simulation& operator=(Simulation&&) noexcept;
  ~Simulation();

  /// The host's threads beside a card, from the next stage on. By default, all.
  void limit_host_threads(int threads);

  /// Starts anew from `snapshot()`. A system that has run and cannot take this stage stops with
  /// `blow_up`. Otherwise it throws as the constructor does, and then changes nothing.
  void begin_stage(const Stage& stage);
  /// Goes on as if the present stage had been `stage` all along, and aims at its end. False, with
  /// nothing changed, unless the two differ only in length and no system is past the new end.
  bool move_end(const Stage& stage);

  // These two end the stage, and throw as the constructor does. The device is kept ready, so the
  // same stage begins again at next to no cost.
  /// Takes other systems, and forgets all that has happened.
  void refill(Ensemble ensemble);
  /// Takes `snapshot()`'s systems with other values or statuses. Their past stays theirs.
  void edit(Ensemble ensemble);

  /// Lets each system go so far from where it began the stage, in the direction in which it runs,
  /// or to its end if that comes first. The span is no less than the last one. A stage begins aimed
  /// at its end, and may be aimed nearer before it is first advanced.
  void aim_at(Span elapsed);
  void aim_at_end();
  /// Whether every active system is where it was aimed. It is true once none is active.
  [[nodiscard]] bool arrived() const;
  /// The active systems that are not.
  [[nodiscard]] std::int64_t running() const;

  /// The unit of work is one step of one system, or one look at it. A batch may do more than it is
  /// asked for, and once it has arrived does nothing.
  void advance(std::int64_t work, const tune::Plan& plan);
  std::optional<tune::Cost> collect(bool wait);

  /// Costs no copy of the ensemble.
  [[nodiscard]] Counts counts() const;
  /// System-steps in the whole of this stage if no system stops; a guess for adaptive steps.
  [[nodiscard]] std::int64_t expected_work() const;
  /// The longest that any system runs in this stage, as a positive time or in its own periods.
  [[nodiscard]] double longest_duration(bool in_periods) const;

  /// Where it was aimed if it has arrived, and else wherever each system has got to.
  const Snapshot& snapshot();
  /// All that was found since the last call. On arrival, no plan can have changed it.
  Findings take_findings();
  /// The same, but they stay to be taken.
  const Findings& findings();

  // These two leave no trace, wherever the systems have got to.
  /// Its records last until the simulation next changes.
  State state();
  /// What `snapshot()` would give.
  Snapshot glance();

  // Simulations with one stage and one aim can step each other's systems. Until a loan is home
  // again, both may only be aimed and advanced; and for the rest of the stage their counts are
  // right only in sum.
  /// So many of its own that are running.
  Loan lend(std::size_t count);
  void take_back(const Loan& loan);
  void host(const Loan& loan);
  /// The last loan that it was given.
  Loan send_home();

  [[nodiscard]] const Census& census() const;
  [[nodiscard]] const Workload& workload() const;
  [[nodiscard]] tune::Proposal proposal() const;
  /// How many turns the device takes to hold all the systems of this stage.
  [[nodiscard]] std::size_t batches() const;
  /// Bytes held on the device.
  [[nodiscard]] std::size_t memory() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace warpstep::ensemble
