#include "run/ensemble/outputs.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "io/swarm.hpp"
#include "run/ensemble/quantities.hpp"
#include "run/gravity/final_csv.hpp"
#include "run/gravity/survivors.hpp"
#include "run/state_chunk.hpp"

namespace warpstep::run {
namespace {

using ensemble::Snapshot;
using ensemble::Status;
using View = EnsembleShares::View;

/// Raised whenever a chunk under warpstep/state changes its meaning.
constexpr std::uint32_t ensemble_state_version = 1;

io::SwarmState swarm_state(Status status, bool was_to_be_examined) {
  if (was_to_be_examined) return io::SwarmState::examine;
  if (status == Status::disabled) return io::SwarmState::disabled;
  return status == Status::active ? io::SwarmState::active : io::SwarmState::inactive;
}

/// The start's systems as they are now, the bodies that are gone included. It takes the lot's names
/// and bodies.
io::Systems present_systems(const EnsembleModel& model, Lot& lot) {
  Snapshot& snapshot = lot.state.snapshot;
  io::Systems systems = std::move(lot.names);
  systems.bodies = std::move(snapshot.ensemble.bodies);
  if (!model.has_radii) systems.bodies.radii = std::vector<double>();
  systems.times = std::move(snapshot.ensemble.times);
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

void write_with_state(const std::filesystem::path& path, io::Systems systems,
                      const Snapshot& snapshot, std::int64_t steps, std::string_view device,
                      std::span<const io::gsd::Chunk> more = {}) {
  const std::array version = {ensemble_state_version};
  const std::array constants = {snapshot.ensemble.gravity, snapshot.ensemble.light_speed};
  const std::vector<std::uint8_t> device_text(device.begin(), device.end());
  std::vector chunks = {state_chunk("version", version),
                        state_chunk("G", std::span(constants).first(1)),
                        state_chunk("light_speed", std::span(constants).last(1)),
                        state_chunk("device", device_text),
                        io::gsd::chunk_of<std::uint8_t>("warpstep/state/reasons", snapshot.reasons),
                        state_chunk("energy_errors", snapshot.energy_errors)};
  chunks.insert(chunks.end(), more.begin(), more.end());
  io::GravityWriter(path).append(std::move(systems), steps, chunks);
}

}  // namespace

EnsembleOutputs::EnsembleOutputs(const OutputFolder& folder, const EnsembleModel& model,
                                 EnsembleShares& shares, int threads)
    : folder_(folder),
      model_(model),
      shares_(shares),
      threads_(threads),
      log_(folder / files::log),
      tables_(folder, model, threads) {}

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
  logged_ = logged_ && shares_.arrived();
  log(stage);
}

void EnsembleOutputs::write_end(Lot all, bool finished, std::string_view device) {
  const Snapshot& snapshot = all.state.snapshot;
  tables_.write_end(all);
  if (!finished) return;
  io::Systems systems = present_systems(model_, all);
  write_final_csv(folder_ / files::final_csv, systems, snapshot.gone, threads_);
  if (model_.swarm_text) {
    set_aside(snapshot.gone, systems.bodies);
    io::write_swarm_text(folder_ / files::final_swarm, systems);
  }
  leave_out(snapshot.gone, systems);
  io::write_whole(folder_ / files::final, io::Durable::no, [&](const auto& partial) {
    write_with_state(partial, std::move(systems), snapshot, shares_.counts().system_steps, device);
  });
}

void EnsembleOutputs::write_checkpoint(const std::filesystem::path& path,
                                       std::span<const io::gsd::Chunk> state,
                                       std::string_view device) {
  Lot all = shares_.whole(View::glance);
  const Snapshot& snapshot = all.state.snapshot;
  io::Systems systems = present_systems(model_, all);
  leave_out(snapshot.gone, systems);
  write_with_state(path, std::move(systems), snapshot, shares_.counts().system_steps, device,
                   state);
}

void EnsembleOutputs::serialize(Archive& archive) {
  archive("outputs/logged", logged_);
  archive("outputs/framed", framed_);
  std::vector<double> passed(passed_rv_times_.begin(), passed_rv_times_.end());
  std::ranges::sort(passed);
  archive("outputs/passed_rv_times", passed);
  passed_rv_times_ = {passed.begin(), passed.end()};
}

std::vector<double> EnsembleOutputs::missed_rv_times() const {
  std::unordered_set<double> missed;
  for (const EnsembleStage& stage : model_.stages) {
    for (const double time : stage.physics.rv_times) {
      if (!passed_rv_times_.contains(time)) missed.insert(time);
    }
  }
  return {missed.begin(), missed.end()};
}

void EnsembleOutputs::log(const EnsembleStage& stage) {
  if (std::exchange(logged_, true)) return;
  log_.write(stage.label, ensemble_log_row(shares_.gauges(), shares_.counts()));
}

void EnsembleOutputs::frame(const EnsembleStage& stage) {
  if (std::exchange(framed_, true)) return;
  Lot all = shares_.whole(View::frame);
  if (stage.snapshots) tables_.append_snapshot(all);
  io::Systems systems = present_systems(model_, all);
  leave_out(all.state.snapshot.gone, systems);
  if (!frames_) frames_.emplace(folder_ / files::frames, io::Existing::keep);
  frames_->append(std::move(systems), shares_.counts().system_steps);
  if (shares_.rank_count() > 1) frames_.reset();  // It keeps the masses of all systems.
}

void EnsembleOutputs::write_findings() {
  shares_.take_findings([&](const ensemble::Findings& findings, const io::Systems& names) {
    tables_.append_findings(findings, names);
    for (const ensemble::RadialVelocity& each : findings.radial_velocities) {
      passed_rv_times_.insert(each.time);
    }
  });
}

}  // namespace warpstep::run
