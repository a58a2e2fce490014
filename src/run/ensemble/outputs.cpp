#include "run/ensemble/outputs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "io/swarm.hpp"
#include "run/gravity/final_csv.hpp"
#include "run/gravity/survivors.hpp"
#include "run/state_chunk.hpp"

namespace warpstep::run {
namespace {

using ensemble::Snapshot;
using ensemble::Status;

/// Raised whenever a chunk under warpstep/state changes its meaning.
constexpr std::uint32_t ensemble_state_version = 1;

io::SwarmState swarm_state(Status status, bool was_to_be_examined) {
  if (was_to_be_examined) return io::SwarmState::examine;
  if (status == Status::disabled) return io::SwarmState::disabled;
  return status == Status::active ? io::SwarmState::active : io::SwarmState::inactive;
}

/// The start's systems as they are now, the bodies that are gone included.
io::Systems present_systems(const EnsembleModel& model, const Snapshot& snapshot) {
  io::Systems systems = model.systems;
  systems.bodies = snapshot.ensemble.bodies;
  if (!model.has_radii) systems.bodies.radii = {};
  systems.times = snapshot.ensemble.times;
  std::vector<io::SwarmState>& states = systems.swarm.states;
  states.resize(systems.size());
  for (std::size_t system = 0; system < states.size(); ++system) {
    states[system] =
        swarm_state(snapshot.ensemble.statuses[system], states[system] == io::SwarmState::examine);
  }
  return systems;
}

/// Swarm-NG's systems cannot shrink, so it leaves such a body massless and at rest, far out.
void set_aside(const std::vector<bool>& gone, Bodies& bodies) {
  constexpr double further = 100;
  for (std::size_t body = 0; body < gone.size(); ++body) {
    if (!gone[body]) continue;
    bodies.masses[body] = 0;
    bodies.positions[body] = further * bodies.positions[body];
    bodies.velocities[body] = {};
  }
}

void leave_out(const std::vector<bool>& gone, io::Systems& systems) {
  if (std::ranges::count(gone, true) == 0) return;
  drop_gone(gone, systems.bodies, systems.ids);
  std::size_t body = 0;
  std::size_t kept = 0;
  for (std::size_t& first : systems.first) {
    for (; body < first; ++body) kept += gone[body] ? 0 : 1;
    first = kept;
  }
  systems.body_in_row = {};
  systems.swarm.body_attributes = {};
}

void write_with_state(const std::filesystem::path& path, const io::Systems& systems,
                      const Snapshot& snapshot, std::int64_t steps, std::string_view device) {
  const std::array version = {ensemble_state_version};
  const std::array constants = {snapshot.ensemble.gravity, snapshot.ensemble.light_speed};
  const std::vector<std::uint8_t> device_text(device.begin(), device.end());
  const std::array chunks = {
      state_chunk("version", version),
      state_chunk("G", std::span(constants).first(1)),
      state_chunk("light_speed", std::span(constants).last(1)),
      state_chunk("device", device_text),
      io::gsd::chunk_of<std::uint8_t>("warpstep/state/reasons", snapshot.reasons),
      state_chunk("energy_errors", snapshot.energy_errors)};
  io::GravityWriter(path).append(systems, steps, chunks);
}

}  // namespace

std::vector<Quantity> name_quantities(ensemble::Simulation& simulation) {
  const Snapshot& snapshot = simulation.snapshot();
  double largest = 0;
  std::vector<double> errors;
  for (std::size_t system = 0; system < snapshot.ensemble.size(); ++system) {
    const double error = snapshot.energy_errors[system];
    largest = std::max(largest, error);
    if (snapshot.ensemble.statuses[system] != Status::disabled) errors.push_back(error);
  }
  const auto middle = errors.begin() + std::ssize(errors) / 2;
  std::ranges::nth_element(errors, middle);
  const ensemble::Counts counts = simulation.counts();
  return {{"systems", counts.systems},
          {"active", counts.systems - counts.disabled},
          {"system_steps", counts.system_steps},
          {"energy_error", largest},
          {"median_energy_error", errors.empty() ? 0.0 : *middle}};
}

EnsembleOutputs::EnsembleOutputs(const OutputFolder& folder, const EnsembleModel& model,
                                 ensemble::Simulation& simulation, int threads)
    : folder_(folder),
      model_(model),
      simulation_(simulation),
      threads_(threads),
      log_(folder / files::log),
      tables_(folder, model, threads) {
  for (const EnsembleStage& stage : model.stages) {
    missed_rv_times_.insert(stage.physics.rv_times.begin(), stage.physics.rv_times.end());
  }
}

void EnsembleOutputs::at_start(const EnsembleStage& stage) {
  logged_ = false;
  if (&stage == &model_.stages.front()) log(stage);
  if (stage.intervals.frames.due(0)) frame(stage);
}

void EnsembleOutputs::on_arrival(const EnsembleStage& stage, double elapsed) {
  write_findings();
  if (elapsed == 0) return;
  logged_ = framed_ = false;
  if (stage.intervals.log.due(elapsed)) log(stage);
  if (stage.intervals.frames.due(elapsed)) frame(stage);
}

void EnsembleOutputs::at_end(const EnsembleStage& stage) {
  write_findings();
  logged_ = logged_ && simulation_.arrived();
  log(stage);
}

void EnsembleOutputs::write_end(bool finished, std::string_view device) {
  const Snapshot& snapshot = simulation_.snapshot();
  tables_.write_end(snapshot);
  io::Systems systems = present_systems(model_, snapshot);
  if (finished) write_final_csv(folder_ / files::final_csv, systems, snapshot.gone, threads_);
  if (finished && model_.swarm_text) {
    set_aside(snapshot.gone, systems.bodies);
    io::write_swarm_text(folder_ / files::final_swarm, systems);
  }
  leave_out(snapshot.gone, systems);
  write_with_state(folder_ / (finished ? files::final : files::checkpoint), systems, snapshot,
                   simulation_.counts().system_steps, device);
}

double EnsembleOutputs::time() {
  const ensemble::Ensemble& now = simulation_.snapshot().ensemble;
  const auto rank = [&](std::size_t system) {
    return std::pair(now.statuses[system] != Status::disabled,
                     std::abs(now.times[system] - model_.systems.times[system]));
  };
  std::size_t furthest = 0;
  for (std::size_t system = 1; system < now.size(); ++system) {
    if (rank(system) > rank(furthest)) furthest = system;
  }
  return now.times.empty() ? 0 : now.times[furthest];
}

std::vector<double> EnsembleOutputs::missed_rv_times() const {
  return {missed_rv_times_.begin(), missed_rv_times_.end()};
}

void EnsembleOutputs::log(const EnsembleStage& stage) {
  if (std::exchange(logged_, true)) return;
  std::vector<Quantity> row = {{"step", simulation_.counts().system_steps}, {"time", time()}};
  for (const Quantity& each : name_quantities(simulation_)) row.push_back(each);
  log_.write(stage.label, row);
}

void EnsembleOutputs::frame(const EnsembleStage& stage) {
  if (std::exchange(framed_, true)) return;
  const Snapshot& snapshot = simulation_.snapshot();
  io::Systems systems = present_systems(model_, snapshot);
  leave_out(snapshot.gone, systems);
  if (!frames_) frames_.emplace(folder_ / files::frames);
  frames_->append(systems, simulation_.counts().system_steps);
  if (stage.snapshots) tables_.append(snapshot);
}

void EnsembleOutputs::write_findings() {
  const ensemble::Findings findings = simulation_.take_findings();
  tables_.append(findings);
  for (const ensemble::RadialVelocity& each : findings.radial_velocities) {
    missed_rv_times_.erase(each.time);
  }
}

}  // namespace warpstep::run
