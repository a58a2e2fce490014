#include "md/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/stopwatch.hpp"
#include "md/conversion.hpp"
#include "md/convoy.hpp"
#include "md/cpu/cpu_engine.hpp"
#include "md/cuda/gpu_engine.hpp"
#include "md/cuda/propose.hpp"
#include "md/diagnosis.hpp"
#include "md/frame.hpp"
#include "md/links_diagnosis.hpp"
#include "md/observe.hpp"
#include "md/ranks/cuts.hpp"
#include "md/ranks/divided_engine.hpp"
#include "md/reshape.hpp"
#include "md/staging.hpp"
#include "md/swaps.hpp"
#include "md/velocities.hpp"
#include "md/workload.hpp"
#include "tune/stint.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md {
namespace {

State first_state(const Configuration& start, const Stage& stage, Precision precision) {
  State state = to_state(start, stage, precision);
  enter_stage(state, stage);
  return state;
}

/// What is bad input at the start is a failure once the run is under way.
template <class Work>
void during_run(const State& state, Work work) {
  try {
    work();
  } catch (const InputError& error) {
    throw RunError(fmt::format("At step {}: {}", state.step, error.what()));
  }
}

std::optional<std::uint32_t> first_not_finite(const std::vector<Vec3d>& velocities) {
  const auto found = std::ranges::find_if(
      velocities, [](const Vec3d& velocity) { return !std::isfinite(dot(velocity, velocity)); });
  if (found == velocities.end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - velocities.begin());
}

}  // namespace

Workload describe(const Configuration& start, const Stage& stage, Precision precision) {
  const State state = first_state(start, stage, precision);
  const PairTable pairs(stage.interactions.pairs, start.type_names.size(), state,
                        needs_of(stage, state.units));
  return make_workload(
      state, pairs, stage,
      make_integrator(state, stage, count_freedom(state, stage), stage.interactions, pairs));
}

tune::Proposal propose(const Workload& workload, const Device& device) {
  if (const auto* cpu = std::get_if<CpuDevice>(&device)) {
    return cpu::propose(workload, cpu->target, cpu->threads);
  }
  return cuda::propose(workload, tune::query_gpu(std::get<GpuDevice>(device).index));
}

Simulation::Simulation(const Configuration& start, const Stage& first_stage, Precision precision,
                       Device device, Convoy* convoy, parallel::Communicator* ranks)
    : Simulation(first_state(start, first_stage, precision),
                 {start.type_names, start.topology, start.molecules, start.bodies}, first_stage,
                 std::move(device), convoy, ranks) {
  if (ranks != nullptr) ranks::check_room_for(ranks->size(), state_, pairs_->max_cutoff);
}

Simulation::Simulation(State state, Structure structure, Stage stage, Device device, Convoy* convoy,
                       parallel::Communicator* ranks)
    : device_(std::move(device)),
      convoy_(convoy),
      ranks_(ranks),
      structure_(std::move(structure)),
      stage_(std::move(stage)),
      state_(std::move(state)),
      step_(state_.step) {
  check_links(state_, structure_, interactions_at(state_, stage_));
  start_stage();
  const std::uint32_t overlapping = engine_->measure(plan_).overlapping;
  if (overlapping != no_particle) throw InputError(explain_overlap(setting(), overlapping));
}

void Simulation::replace_state(State state) {
  stowage_.unpack(state_, structure_);
  stowage_.make_room(state_);
  // An engine takes only what moves anew.
  const bool engine_serves = state.precision == state_.precision && state.masses == state_.masses &&
                             state.types == state_.types && state.diameters == state_.diameters &&
                             state.groups == state_.groups && state.headings.empty() &&
                             state.sites.empty() && state.frame == state_.frame;
  state_ = std::move(state);
  constants_.reset();
  freedom_ = count_freedom(state_, stage_);
  during_run(state_, [&] { engine_serves ? reload_engine() : start_engine(); });
}

void Simulation::begin_stage(const Stage& stage) {
  state_ = synchronized_state();
  stage_ = stage;
  during_run(state_, [&] {
    enter_stage(state_, stage_);
    start_stage();
  });
}

void Simulation::start_stage() {
  converged_ = false;
  freedom_ = count_freedom(state_, stage_);
  start_engine();
  plan_ = proposal_.guess;
}

void Simulation::make_tables() {
  interactions_ = interactions_at(state_, stage_);
  pairs_ = std::make_unique<PairTable>(interactions_.pairs, structure_.type_names.size(), state_,
                                       needs_of(stage_, state_.units));
  terms_ = {interactions_, structure_.topology, state_.units};
  integrator_ = make_integrator(state_, stage_, freedom_, interactions_, *pairs_);
}

void Simulation::start_engine() {
  make_tables();
  workload_ = make_workload(state_, *pairs_, stage_, integrator_);
  const Workload own = share_of(workload_, ranks_ != nullptr ? ranks_->size() : 1);
  proposal_ = convoy_ != nullptr ? convoy_->propose(own) : propose(own, device_);
  engine_.reset();  // Two engines may not fit in memory at once.
  if (ranks_ != nullptr) {
    engine_ = ranks::make_engine(setting(), device_, *ranks_);
  } else if (const auto* cpu = std::get_if<CpuDevice>(&device_)) {
    engine_ = cpu::make_engine(setting(), cpu->target, cpu->threads);
  } else {
    engine_ = cuda::make_engine(setting(), std::get<GpuDevice>(device_), convoy_);
  }
}

void Simulation::reload_engine() {
  integrator_ = make_integrator(state_, stage_, freedom_, interactions_, *pairs_);
  engine_->set_state(setting());
}

Setting Simulation::setting() const {
  return {state_, structure_, stage_, interactions_, *pairs_, terms_, integrator_, workload_};
}

void Simulation::enqueue(std::int64_t steps, const tune::Plan& plan) {
  if (ranks_ != nullptr) {
    constants_.reset();
    stowage_.pack(*ranks_, state_, structure_, stage_.final_interactions.has_value());
  }
  engine_->advance(steps, plan);
}

void Simulation::advance(std::int64_t steps, const tune::Plan& plan) {
  if (!has_interludes()) enqueue(steps, plan);
  batches_.push_back({steps, plan});
}

std::optional<tune::Cost> Simulation::collect(bool wait) {
  if (abandoned_batches_ > 0) {
    --abandoned_batches_;
    return tune::Cost{};
  }
  if (batches_.empty()) return std::nullopt;
  if (has_interludes()) {
    const Batch batch = std::move(batches_.front());
    batches_.pop_front();
    return run_with_interludes(batch);
  }
  const std::optional<Outcome> outcome = engine_->collect(wait);
  if (!outcome) return std::nullopt;
  const Batch batch = std::move(batches_.front());
  batches_.pop_front();
  if (outcome->stopped()) {
    while (engine_->collect(true)) ++abandoned_batches_;
    batches_.clear();
  }
  accept(*outcome, batch.plan);
  return outcome->cost;
}

void Simulation::accept(const Outcome& outcome, const tune::Plan& plan) {
  if (!outcome.cost.failed) plan_ = plan;
  step_ += outcome.cost.work;

  if (outcome.blown_up != no_particle) blow_up(outcome.blown_up);
  if (outcome.outgrown) refit();
  if (outcome.converged && !converged_) confirm_convergence();
}

void Simulation::blow_up(std::uint32_t particle) {
  read_state();
  throw RunError(explain_blow_up(setting(), particle));
}

void Simulation::confirm_convergence() {
  // Forces may have fallen so far since the last gauge that they merely round to nothing.
  read_state();
  const double quantum =
      state_.precision == Precision::mixed ? force_quantum<float>(0) : force_quantum<double>(0);
  const int fine_enough =
      std::max(exponent_of(integrator_.tolerance / 4 / quantum), gauge::lowest_exponent);
  converged_ = state_.force_exponent <= fine_enough || step_ == state_.stage_start;
  if (converged_) return;
  state_.force_exponent = fine_enough;
  start_engine();
}

void Simulation::refit() {
  read_state();
  during_run(state_, [&] {
    if (stage_.deforms()) flip_tilts(state_);
    const bool resized = refit_frame(state_, ranges_of(state_, stage_, interactions_));
    if (stage_.deforms() && !resized && state_.sites.empty()) {
      reload_engine();
    } else {
      start_engine();
    }
  });
}

tune::Cost Simulation::run_with_interludes(const Batch& batch) {
  const auto until_multiple = [this](std::int64_t every) {
    return every - (step_ - state_.stage_start) % every;
  };
  const std::int64_t last_step = state_.stage_start + stage_.steps;
  tune::Cost cost;
  do {
    const std::int64_t from = step_, never = batch.steps + 1;
    const std::int64_t to_swap = stage_.swaps ? until_multiple(stage_.swaps->every) : never;
    const std::int64_t to_ramp =
        stage_.final_interactions && step_ < last_step
            ? std::min(until_multiple(stage_.ramp_every), last_step - step_)
            : never;
    enqueue(std::min({batch.steps - cost.work, to_swap, to_ramp}), batch.plan);
    const Outcome outcome = engine_->collect(true).value_or(Outcome{});
    if (outcome.cost.failed) return cost.work > 0 ? cost : outcome.cost;
    cost += outcome.cost;

    const Stopwatch stopwatch;
    accept(outcome, batch.plan);
    if (step_ == from + to_ramp) follow_ramp();
    if (step_ == from + to_swap) swap_diameters();
    cost.seconds += stopwatch.seconds();
  } while (cost.work < batch.steps && !converged_);
  return cost;
}

void Simulation::follow_ramp() {
  read_moment();
  const auto shape = [this] { return std::tuple(pairs_->form, pairs_->layers, pairs_->sized); };
  const auto before = shape();
  during_run(state_, [&] {
    make_tables();
    if (shape() == before && frame_suits(state_, ranges_of(state_, stage_, interactions_))) {
      engine_->set_interactions(setting());
      return;
    }
    read_state();
    refit_frame(state_, ranges_of(state_, stage_, interactions_));
    start_engine();
  });
}

void Simulation::swap_diameters() {
  // Half of this step's kick belongs to the old diameters.
  state_ = synchronized_state();
  md::swap_diameters(state_, structure_, stage_, interactions_, *pairs_);
  constants_.reset();
  reload_engine();
}

void Simulation::read_moment() {
  const Moment now = engine_->moment();
  state_.step = now.step;
  state_.control = now.control;
  if (stage_.deforms()) set_frame(state_, now.frame);
}

void Simulation::read_state() {
  if (!engine_) return;  // There was no memory for a new one, and the state is as it was read then.
  stowage_.unpack(state_, structure_);
  stowage_.make_room(state_);
  engine_->read(state_);
  read_moment();
}

State Simulation::synchronized_state() {
  std::vector<Vec3d> velocities = engine_->sight(plan_, false)().velocities;
  read_state();
  if (const auto particle = first_not_finite(velocities)) blow_up(*particle);
  if (const auto held = held_twice_kinetic(state_, stage_, freedom_)) {
    scale_velocities(velocities, state_.masses, *held);
  }
  State state = state_;
  synchronize(state, std::move(velocities));
  return state;
}

Observables Simulation::measure() {
  const Measurement measurement = engine_->measure(plan_);
  if (measurement.overlapping != no_particle) blow_up(measurement.overlapping);
  read_moment();
  return observe(measurement, setting(), freedom_);
}

Snapshot Simulation::snapshot(bool with_forces) {
  std::function<Sighting()> sight = engine_->sight(plan_, with_forces);
  read_moment();
  if (!constants_) {
    stowage_.unpack(state_, structure_);
    constants_ = std::make_shared<Configuration>(constant_part(state_, structure_));
  }
  const std::optional<double> held = held_twice_kinetic(state_, stage_, freedom_);
  return [sight = std::move(sight), constants = constants_, placement = placement_of(state_),
          step = state_.step, shear_rate = stage_.shear_rate, held] {
    Sighting seen = sight();
    if (const auto particle = first_not_finite(seen.velocities)) {
      throw RunError(explain_lost_velocity(step, *particle));
    }
    Configuration out = to_configuration(std::move(seen), placement, *constants);
    out.step = step;
    if (held) scale_velocities(out.velocities, out.masses, *held * placement.units.energy());
    for (std::size_t id = 0; shear_rate != 0 && id < out.size(); ++id) {
      out.velocities[id].x += shear_rate * out.positions[id].y;
    }
    return out;
  };
}

const State& Simulation::state() {
  read_state();
  return state_;
}

}  // namespace warpstep::md
