#include "run/md/outputs.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "analysis/geometry.hpp"
#include "io/gsd_writer.hpp"
#include "md/conversion.hpp"
#include "md/roles.hpp"
#include "run/md/state_archive.hpp"

namespace warpstep::run {
namespace {

using enum Background::Size;

Schedule from_stage_start(std::int64_t every) { return {every, Schedule::Spacing::linear}; }

/// The range was checked against the start's box, which may have shrunk since.
analysis::RadialDistribution::Options rdf_options(const Sampling& sampling, const Box& box) {
  std::optional<double> range = sampling.rdf_range;
  if (range) range = std::min(*range, analysis::half_width(box));
  return {.range = range, .bins = sampling.rdf_bins};
}

bool are_ids_in_order(const std::vector<std::int64_t>& ids, std::int64_t particles) {
  return ids.empty() || (ids.front() >= 0 && ids.back() < particles &&
                         std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end());
}

std::vector<Quantity> standing_of(const Trader* trader) {
  return trader != nullptr ? trader->quantities() : std::vector<Quantity>{};
}

std::vector<Quantity> joined(std::vector<Quantity> first, const std::vector<Quantity>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

MdOutputs::MdOutputs(const OutputFolder& folder, std::span<const MdStage> stages,
                     md::Simulation& simulation, std::string device, const Trader* trader)
    : folder_(folder),
      stages_(stages),
      simulation_(simulation),
      device_(std::move(device)),
      trader_(trader),
      columns_(stages, simulation.workload().particles),
      log_(folder / files::log),
      frames_(folder),
      background_(!folder.in_scan()) {}

std::int64_t MdOutputs::steps_to_next(const Leg& leg) const {
  const Sampling& sampling = leg.sampling();
  std::int64_t steps = leg.last_step() - simulation_.step();
  for (const Schedule& schedule :
       {sampling.log, sampling.frames, from_stage_start(sampling.rdf_every),
        from_stage_start(sampling.stress_every)}) {
    steps = std::min(steps, schedule.steps_to_next(simulation_.step(), leg.first_step()));
  }
  return steps;
}

void MdOutputs::at_start(const Leg& leg) {
  sampled_ = {};
  if (!std::exchange(started_, true)) log(leg);
  const Schedule& frames = leg.sampling().frames;
  const std::int64_t step = simulation_.step();
  // A block's first frame is its time origin, so it is there even if the last stage ended on one.
  const bool wanted = frames.spacing != Schedule::Spacing::multiples || framed_step_ < 0 ||
                      (frames.due(step, step) && framed_step_ != step);
  if (frames.every > 0 && wanted) write_frame(leg);
  gather(leg);
}

void MdOutputs::after_steps(const Leg& leg) {
  if (leg.sampling().log.due(simulation_.step(), leg.first_step())) log(leg);
  if (leg.sampling().frames.due(simulation_.step(), leg.first_step())) write_frame(leg);
  gather(leg);
}

void MdOutputs::at_end(const Leg& leg) {
  log(leg);
  if (leg.sampling().frame_at_end) write_frame(leg);
  if (leg.sampling().rdf_every > 0) {
    background_.post(small, [this, label = leg.label()] {
      write_table(rdf_file_, files::rdf, label, std::exchange(rdf_, {})->table());
    });
  }
  if (stress_) {
    background_.post(small, [this, label = leg.label(), table = stress_->table()] {
      write_table(stress_file_, files::stress_autocorrelation, label, table);
    });
    stress_.reset();
  }
}

void MdOutputs::serialize(Archive& archive, const Leg& leg) {
  background_.finish();
  archive("output/started", started_);
  archive("output/framed_step", framed_step_);
  archive("output/leg_row_step", sampled_.row);
  archive("output/leg_frame_step", sampled_.frame);
  for (const MdStage& stage : stages_) {
    if (!stage.sampling.particles) continue;
    const std::string name = "output/ids/" + std::to_string(&stage - stages_.data());
    // The list itself may be empty.
    std::optional<bool> chosen;
    if (ids_.contains(&stage.sampling)) chosen = true;
    archive(name + "/chosen", chosen);
    if (!chosen) continue;
    std::vector<std::int64_t>& ids = ids_[&stage.sampling];
    archive(name, ids);
    archive.require(are_ids_in_order(ids, simulation_.workload().particles), name);
  }
  // Both take their first sample as the leg starts.
  const Sampling& sampling = leg.sampling();
  if (sampling.rdf_every > 0) {
    if (!rdf_) rdf_.emplace(analysis::RadialDistribution::Options{.bins = sampling.rdf_bins});
    rdf_->serialize(archive, simulation_.structure().type_names);
  }
  if (sampling.stress_every > 0) stress(leg).serialize(archive);
}

Archive MdOutputs::state(const Leg& leg) const {
  Archive archive;
  md::State state;
  static_cast<md::Overall&>(state) = simulation_.state();
  run::serialize(archive, state);
  serialize_group_numbers(archive, simulation_.stage(), state.chosen_groups);
  archive("time", leg.at(state.step).time);
  archive("device", device_);
  return archive;
}

void MdOutputs::write_exact(const std::filesystem::path& path, const Leg& leg,
                            std::span<const io::gsd::Chunk> chunks) const {
  io::Frame frame = empty_frame(leg);
  frame.configuration = simulation_.configuration();
  std::vector<io::gsd::Chunk> all(chunks.begin(), chunks.end());
  md::State::for_each_field(simulation_.last_state(),
                            [&](std::string_view name, const auto& column) {
                              if (!column.empty()) all.push_back(Archive::chunk_for(name, column));
                            });
  io::GsdWriter(path, io::GsdWriter::Precision::exact).append(frame, all);
}

void MdOutputs::write_final(const Leg& leg) const {
  io::write_whole(folder_ / files::final, io::Durable::no,
                  [&](const auto& partial) { write_exact(partial, leg, state(leg).chunks()); });
  if (leg.sampling().xyz) {
    io::Frame frame = empty_frame(leg);
    frame.configuration = simulation_.configuration();
    io::open_writer(folder_ / files::final_xyz, io::Format::extended_xyz)->append(frame);
  }
}

void MdOutputs::write_last_good(const Leg& leg) const {
  const md::State& last = simulation_.state();
  io::Frame frame = empty_frame(leg);
  frame.configuration = md::to_configuration({last.coordinates, last.images, last.velocities, {}},
                                             md::placement_of(last),
                                             md::constant_part(last, simulation_.structure()));
  frame.configuration.step = last.step;
  // Readers refuse a number that is not finite, and the positions are worth having without them.
  const auto finite = [](const Vec3d& velocity) { return std::isfinite(dot(velocity, velocity)); };
  if (!std::ranges::all_of(last.velocities, finite)) frame.configuration.velocities.clear();
  io::write_whole(folder_ / files::last_good, io::Durable::no, [&](const auto& partial) {
    io::GsdWriter(partial, io::GsdWriter::Precision::exact).append(frame);
  });
}

std::vector<Quantity> MdOutputs::summary(const Leg& leg) {
  std::vector<Quantity> standing = standing_of(trader_);
  std::erase_if(standing, [](const Quantity& each) {
    return std::visit([](auto value) { return std::isnan(value); }, each.value);
  });
  return joined(columns_.summary(leg.stage(), leg.at(simulation_.step()), measure()), standing);
}

const md::Observables& MdOutputs::measure() {
  if (sampled_.measure != simulation_.step()) observables_ = simulation_.measure();
  sampled_.measure = simulation_.step();
  return observables_;
}

void MdOutputs::log(const Leg& leg) {
  const std::int64_t step = simulation_.step();
  if (std::exchange(sampled_.row, step) == step) return;
  background_.post(small, [this, leg, step, seen = measure(), standing = standing_of(trader_)] {
    log_.write(leg.label(), joined(columns_.row(leg.stage(), leg.at(step), seen), standing));
  });
}

void MdOutputs::write_frame(const Leg& leg) {
  framed_step_ = simulation_.step();
  if (std::exchange(sampled_.frame, framed_step_) == framed_step_) return;
  const Sampling& sampling = leg.sampling();
  const std::vector<std::int64_t>* ids = chosen_ids(sampling);
  background_.post(large, [this, &sampling, ids, frame = empty_frame(leg),
                           snapshot = simulation_.snapshot(sampling.fields.forces)]() mutable {
    frame.configuration = snapshot();
    frames_.append(std::move(frame), sampling, ids);
  });
}

void MdOutputs::gather(const Leg& leg) {
  const Sampling& sampling = leg.sampling();
  if (from_stage_start(sampling.stress_every).due(simulation_.step(), leg.first_step())) {
    const md::Observables& seen = measure();
    stress(leg).add(seen.pressure_tensor, seen.volume, seen.temperature);
  }
  if (from_stage_start(sampling.rdf_every).due(simulation_.step(), leg.first_step())) {
    background_.post(large, [this, &sampling, snapshot = simulation_.snapshot()] {
      const Configuration frame = snapshot();
      if (!rdf_) rdf_.emplace(rdf_options(sampling, *frame.box));
      rdf_->add(frame);
    });
  }
}

analysis::StressCorrelator& MdOutputs::stress(const Leg& leg) {
  if (stress_) return *stress_;
  return stress_.emplace(simulation_.workload().frame.dimensions,
                         static_cast<double>(leg.sampling().stress_every) * leg.method().dt);
}

io::Frame MdOutputs::empty_frame(const Leg& leg) const {
  const Instant now = leg.at(simulation_.step());
  io::Frame frame;
  frame.time = now.time;
  if (columns_.has_strain()) {
    frame.strain = now.strain;
    frame.log = {{.name = "shear_rate", .value = leg.method().shear_rate}};
  }
  if (trader_ != nullptr) {
    frame.log.push_back({.name = "walker", .value = static_cast<double>(trader_->walker())});
  }
  frame.stage = leg.label();
  return frame;
}

/// Particles are chosen at a stage's first frame, and stay so through its repetitions. A group that
/// the simulation has chosen already keeps its members.
const std::vector<std::int64_t>* MdOutputs::chosen_ids(const Sampling& sampling) {
  if (!sampling.particles) return nullptr;
  const auto [entry, fresh] = ids_.try_emplace(&sampling);
  if (!fresh) return &entry->second;
  const auto& [members, group] = *sampling.particles;
  const Configuration all = simulation_.configuration();
  const md::State& state = simulation_.state();
  const std::uint32_t bit = group ? state.chosen_groups & 1U << *group : 0;
  for (std::uint32_t id = 0; id < all.size(); ++id) {
    if (bit != 0 ? (state.groups[id] & bit) != 0
                 : md::contains(members, id, all.types[id], all.positions[id])) {
      entry->second.push_back(id);
    }
  }
  return &entry->second;
}

void MdOutputs::write_table(std::optional<Log>& file, std::string_view name, std::string_view stage,
                            const analysis::Table& table) const {
  if (!file) file.emplace(folder_ / name);
  std::vector<Quantity> row(table.size());
  for (std::size_t line = 0; line < table.front().values.size(); ++line) {
    for (std::size_t column = 0; column < table.size(); ++column) {
      row[column] = {table[column].name, table[column].values[line]};
    }
    file->write(stage, row);
  }
}

}  // namespace warpstep::run
