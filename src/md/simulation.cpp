#include "md/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "md/conversion.hpp"
#include "md/cpu/cpu_engine.hpp"
#include "md/cuda/gpu_engine.hpp"
#include "md/cuda/propose.hpp"
#include "md/diagnosis.hpp"
#include "md/frame.hpp"
#include "md/workload.hpp"
#include "warpstep/error.hpp"

namespace warpstep::md {
namespace {

/// Pair forces conserve momentum, which takes one particle's worth of freedom.
std::int64_t degrees_of_freedom(const State& state) {
  return state.box.dimensions *
         std::max<std::int64_t>(static_cast<std::int64_t>(state.size()) - 1, 0);
}

Integrator make_integrator(const Stage& stage, const State& state) {
  const Units& units = state.units;
  return {.method = stage.method,
          .dt = stage.dt / units.time,
          .first_step = state.stage_start,
          .steps = stage.steps,
          .temperature = {stage.temperature.from / units.energy(),
                          stage.temperature.to / units.energy()},
          .tau = stage.tau / units.time,
          .degrees_of_freedom = static_cast<double>(degrees_of_freedom(state))};
}

Observables to_observables(const Measurement& measurement, const State& state) {
  const Totals& totals = measurement.totals;
  const double pair_unit = energy_quantum(measurement.force_exponent) * state.units.energy();
  const double kinetic_unit = kinetic_quantum * state.units.energy();
  const auto trace = [](const std::array<Total, 6>& tensor) {
    Total sum = tensor[0];
    sum.merge(tensor[1]);
    sum.merge(tensor[2]);
    return sum.value();
  };

  Observables out;
  out.potential_energy = totals.energy.value() * pair_unit;
  out.virial = trace(totals.virial) * pair_unit;
  out.kinetic_energy = trace(totals.kinetic) * kinetic_unit / 2;
  out.degrees_of_freedom = degrees_of_freedom(state);
  if (out.degrees_of_freedom > 0) {
    out.temperature = 2 * out.kinetic_energy / static_cast<double>(out.degrees_of_freedom);
  }
  out.volume = state.box.scaled(state.units.length).volume();
  out.pressure = (2 * out.kinetic_energy + out.virial) / (state.box.dimensions * out.volume);
  for (std::size_t part = 0; part < out.pressure_tensor.size(); ++part) {
    out.pressure_tensor[part] =
        (totals.kinetic[part].value() * kinetic_unit + totals.virial[part].value() * pair_unit) /
        out.volume;
  }
  return out;
}

}  // namespace

Workload describe(const Configuration& start, const Stage& stage, Precision precision) {
  const State state = to_state(start, stage, precision);
  return make_workload(state, PairTable(stage.pairs, start.type_names.size(), state), stage);
}

tune::Proposal propose(const Workload& workload, const Device& device) {
  if (const auto* cpu = std::get_if<CpuDevice>(&device)) {
    return cpu::propose(workload, cpu->target, cpu->threads);
  }
  return cuda::propose(workload, tune::query_gpu(std::get<GpuDevice>(device).index));
}

Simulation::Simulation(const Configuration& start, const Stage& first_stage, Precision precision,
                       Device device)
    : Simulation(to_state(start, first_stage, precision), start.type_names, first_stage,
                 std::move(device)) {}

Simulation::Simulation(State state, std::vector<std::string> type_names, Stage stage, Device device)
    : device_(std::move(device)),
      type_names_(std::move(type_names)),
      stage_(std::move(stage)),
      state_(std::move(state)),
      step_(state_.step) {
  start_engine();
  plan_ = proposal().guess;
  const std::uint32_t overlapping = engine_->measure(plan_).overlapping;
  if (overlapping != no_particle) throw InputError(explain_overlap(state_, stage_, overlapping));
}

void Simulation::begin_stage(const Stage& stage) {
  engine_->read(state_);
  state_.velocities = synchronized_velocities();
  state_.stage_start = state_.step;
  if (stage.method != Method::nvt) state_.friction = 0;
  stage_ = stage;
  refit();
  start_engine();
  plan_ = proposal().guess;
}

void Simulation::start_engine() {
  const PairTable pairs(stage_.pairs, type_names_.size(), state_);
  const Integrator integrator = make_integrator(stage_, state_);
  workload_ = make_workload(state_, pairs, stage_);
  engine_.reset();  // Two engines may not fit in memory at once.
  if (const auto* cpu = std::get_if<CpuDevice>(&device_)) {
    engine_ = cpu::make_engine(state_, pairs, integrator, cpu->target, cpu->threads);
  } else {
    engine_ = cuda::make_engine(state_, pairs, integrator, workload_, std::get<GpuDevice>(device_));
  }
}

void Simulation::refit() {
  try {
    refit_frame(state_, stage_);
  } catch (const InputError& error) {
    throw RunError(fmt::format("At step {}: {}", state_.step, error.what()));
  }
}

void Simulation::advance(std::int64_t steps, const tune::Plan& plan) {
  engine_->advance(steps, plan);
  plans_in_flight_.push_back(plan);
}

std::optional<tune::Cost> Simulation::collect(bool wait) {
  if (abandoned_batches_ > 0) {
    --abandoned_batches_;
    return tune::Cost{};
  }
  const std::optional<Outcome> outcome = engine_->collect(wait);
  if (!outcome) return std::nullopt;
  if (!outcome->cost.failed) plan_ = std::move(plans_in_flight_.front());
  plans_in_flight_.pop_front();
  step_ += outcome->cost.work;
  if (outcome->blown_up == no_particle && !outcome->outgrown) return outcome->cost;

  while (engine_->collect(true)) ++abandoned_batches_;
  plans_in_flight_.clear();
  engine_->read(state_);
  if (outcome->blown_up != no_particle) {
    throw RunError(explain_blow_up(state_, stage_, outcome->blown_up));
  }
  refit();
  start_engine();
  return outcome->cost;
}

Observables Simulation::measure() {
  const Measurement measurement = engine_->measure(plan_);
  if (measurement.overlapping != no_particle) {
    throw RunError(explain_blow_up(state(), stage_, measurement.overlapping));
  }
  return to_observables(measurement, state_);
}

std::vector<Vec3d> Simulation::synchronized_velocities() {
  std::vector<Vec3d> velocities(state_.size());
  engine_->read_synchronized(plan_, velocities);
  for (std::uint32_t id = 0; id < velocities.size(); ++id) {
    if (!std::isfinite(dot(velocities[id], velocities[id]))) {
      throw RunError(explain_blow_up(state(), stage_, id));
    }
  }
  return velocities;
}

Configuration Simulation::configuration() {
  std::vector<Vec3d> velocities = synchronized_velocities();
  return to_configuration(state(), std::move(velocities), type_names_);
}

const State& Simulation::state() {
  engine_->read(state_);
  return state_;
}

}  // namespace warpstep::md
