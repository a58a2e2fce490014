#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/configuration.hpp"
#include "core/device.hpp"
#include "md/engine.hpp"
#include "md/model.hpp"
#include "md/observables.hpp"
#include "md/roles.hpp"
#include "md/state.hpp"
#include "md/stowage.hpp"
#include "md/wiring.hpp"

namespace warpstep::md {

class Convoy;

/// A copy of the particles. Taking one is quick; putting it in id order and in the user's units is
/// left to the call, which any thread may make, once, while the simulation goes on.
using Snapshot = std::function<Configuration()>;

/// What planning needs to know of a start, without touching a device.
Workload describe(const Configuration& start, const Stage& stage, Precision precision);

/// A device's space of plans and first guess, with lengths in the user's units.
tune::Proposal propose(const Workload& workload, const Device& device);

/// A system on a device, taken through stages, in the user's units. `advance(a); advance(b)` equals
/// `advance(a + b)` to the bit, under any plans, and looking changes nothing.
class Simulation {
 public:
  /// `start` has a box, finite values and positive masses; absent velocities are zero and absent
  /// masses one. Throws InputError if the box is too small for a cutoff, if two particles overlap
  /// past summing, or if the system does not fit the device. In a `convoy`, which outlives it, it
  /// shares its launches with other simulations, each on a thread of its own. With `ranks`, whose
  /// leader this is, it is divided among them.
  Simulation(const Configuration& start, const Stage& first_stage, Precision precision,
             Device device, Convoy* convoy = nullptr, parallel::Communicator* ranks = nullptr);
  /// Goes on from the `state` of a simulation in this stage, to the bits that it would have
  /// reached.
  Simulation(State state, Structure structure, Stage stage, Device device, Convoy* convoy = nullptr,
             parallel::Communicator* ranks = nullptr);

  /// Goes on in the same stage from another state, which has the same step and particles.
  void replace_state(State state);

  /// Synchronises the velocities and goes on under another method or other interactions.
  void begin_stage(const Stage& stage);

  [[nodiscard]] const Workload& workload() const { return workload_; }

  [[nodiscard]] tune::Proposal proposal() const { return proposal_; }

  /// Enqueues up to `steps` steps, and may return before they end.
  void advance(std::int64_t steps, const tune::Plan& plan);
  /// The cost of the oldest batch not yet collected: nothing if there is none, or if it is still
  /// running and `wait` is false. A batch may fall short, when storage or the frame had to grow.
  /// Throws RunError, with the step, the particle and the likely cause, if the run blew up; `state`
  /// then gives the last good step.
  std::optional<tune::Cost> collect(bool wait);
  /// The step reached by the batches collected so far.
  [[nodiscard]] std::int64_t step() const { return step_; }

  /// Whether a minimisation has met its tolerance. Batches then make no more steps.
  [[nodiscard]] bool converged() const { return converged_; }

  [[nodiscard]] std::uint32_t empty_groups() const { return md::empty_groups(state_); }

  // Every batch must have been collected before these.
  Observables measure();
  /// Wrapped positions with their images, velocities at the same instant (with the flow, under
  /// shear), and everything else that a Configuration holds; forces only if asked.
  Snapshot snapshot(bool with_forces = false);
  Configuration configuration(bool with_forces = false) { return snapshot(with_forces)(); }
  const State& state();
  /// What `state` gave, if no step has been made since. It reads nothing.
  [[nodiscard]] const State& last_state() const { return state_; }
  /// With its velocities at the instant of its positions. The simulation's own is left as it is.
  State synchronized_state();
  /// Among ranks, it has more than its type names only from `state` until the next step.
  [[nodiscard]] const Structure& structure() const { return structure_; }
  [[nodiscard]] const Stage& stage() const { return stage_; }
  [[nodiscard]] std::size_t memory() const { return engine_->memory(); }

 private:
  struct Batch {
    std::int64_t steps;
    tune::Plan plan;
  };

  [[nodiscard]] Setting setting() const;
  void start_stage();
  void make_tables();
  void start_engine();
  void reload_engine();
  void enqueue(std::int64_t steps, const tune::Plan& plan);

  void accept(const Outcome& outcome, const tune::Plan& plan);
  [[noreturn]] void blow_up(std::uint32_t particle);
  void confirm_convergence();
  void refit();

  /// Whether the host steps in at fixed steps. A batch then runs when it is collected.
  [[nodiscard]] bool has_interludes() const { return stage_.final_interactions || stage_.swaps; }
  tune::Cost run_with_interludes(const Batch& batch);
  void follow_ramp();
  void swap_diameters();

  void read_moment();
  void read_state();

  Device device_;
  Convoy* convoy_;
  parallel::Communicator* ranks_;
  Structure structure_;
  Stage stage_;
  State state_;  ///< As of the last read from the engine.
  Stowage stowage_;

  Freedom freedom_;
  Interactions interactions_;
  std::unique_ptr<PairTable> pairs_;
  TermTables terms_;
  Integrator integrator_;
  Workload workload_;
  tune::Proposal proposal_;
  std::unique_ptr<Engine> engine_;
  std::shared_ptr<const Configuration> constants_;  ///< What snapshots share, once one is taken.

  tune::Plan plan_;  ///< The last in use: looking reuses its list.
  std::deque<Batch> batches_;
  std::size_t abandoned_batches_ = 0;  ///< Enqueued on an engine that had halted.
  std::int64_t step_ = 0;
  bool converged_ = false;
};

}  // namespace warpstep::md
