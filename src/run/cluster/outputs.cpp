#include "run/cluster/outputs.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "run/cluster/quantities.hpp"
#include "run/gravity/final_csv.hpp"
#include "run/gravity/survivors.hpp"
#include "run/state_chunk.hpp"

namespace warpstep::run {
namespace {

/// Raised whenever a chunk under warpstep/state changes its meaning.
constexpr std::uint32_t state_version = 1;

struct Survivors {
  Bodies bodies;
  std::vector<std::int64_t> ids;
};

Survivors survivors_of(const cluster::Snapshot& snapshot, const std::vector<std::int64_t>& ids) {
  Survivors left{snapshot.bodies, ids};
  drop_gone(snapshot.gone, left.bodies, left.ids);
  return left;
}

template <class Rows, class Part>
auto column_of(const Rows& rows, Part part) {
  std::vector<std::remove_cvref_t<decltype(std::invoke(part, rows.front()))>> column(rows.size());
  std::ranges::transform(rows, column.begin(),
                         [&](const auto& row) { return std::invoke(part, row); });
  return column;
}

void write_with_state(const std::filesystem::path& path, const Survivors& left, double time,
                      ClusterSetup& setup) {
  using cluster::Body;
  const cluster::State& state = setup.simulation.state();
  const std::array version = {state_version};
  const std::array units = {state.frame.length, state.frame.time};
  const std::array origin = {state.frame.origin, state.frame.drift};
  const std::array clock = {state.epoch, state.tick};
  const std::array now = {state.now};
  const std::array<std::uint64_t, 1> stars = {state.stars};
  const std::vector<std::uint8_t> device(setup.device.identity.begin(),
                                         setup.device.identity.end());
  const auto ids = column_of(state.rows, [&](std::uint32_t row) { return setup.ids[row]; });
  const auto orbits = column_of(state.bodies, &Body::orbit);
  const auto masses = column_of(state.bodies, &Body::mass);
  const auto radii = column_of(state.bodies, &Body::radius);
  const auto closest = column_of(state.bodies, &Body::closest);
  const auto closest_stars = column_of(state.bodies, &Body::closest_star);
  const auto short_steps = column_of(state.bodies, &Body::short_steps);

  const std::array chunks = {state_chunk("cluster/version", version),
                             state_chunk("cluster/units", units),
                             state_chunk("cluster/origin", origin),
                             state_chunk("cluster/clock", clock),
                             state_chunk("cluster/now", now),
                             state_chunk("cluster/stars", stars),
                             state_chunk("cluster/device", device),
                             state_chunk("cluster/ids", ids),
                             state_chunk("cluster/rows", state.rows),
                             state_chunk("cluster/levels", state.levels),
                             io::gsd::chunk_of<double>("warpstep/state/cluster/orbits", orbits),
                             io::gsd::chunk_of<double>("warpstep/state/cluster/bends", state.bends),
                             state_chunk("cluster/masses", masses),
                             state_chunk("cluster/radii", radii),
                             state_chunk("cluster/closest", closest),
                             state_chunk("cluster/closest_stars", closest_stars),
                             state_chunk("cluster/short_steps", short_steps)};
  io::GravityWriter(path).append(left.bodies, left.ids, time, setup.simulation.counts().block_steps,
                                 chunks);
}

}  // namespace

ClusterOutputs::ClusterOutputs(const OutputFolder& folder, ClusterSetup& setup)
    : folder_(folder),
      setup_(setup),
      conservation_(setup.simulation.snapshot()),
      log_(folder / files::log) {}

void ClusterOutputs::at_start(const ClusterStage& stage, const ClusterStage* previous) {
  const double time = stage.span.start;
  if (previous == nullptr) {
    log(stage, time);
  } else if (!previous->physics.fields.empty() || !stage.physics.fields.empty()) {
    conservation_.add_energy(setup_.simulation.snapshot().field_energy - field_energy_);
  }
  const Cadence frames = stage.intervals.frames;
  if (frames.due(time) || (frames.every > 0 && !frames_)) frame(time);
}

void ClusterOutputs::after_steps(const ClusterStage& stage, double time, bool last) {
  if (last || stage.intervals.log.due(time)) log(stage, time);
  if (stage.intervals.frames.due(time)) frame(time);
}

void ClusterOutputs::write_end(double time, bool finished) {
  const Survivors left = survivors_of(setup_.simulation.snapshot(), setup_.ids);
  if (finished)
    write_final_csv(folder_ / files::final_csv, left.bodies, left.ids, setup_.device.host_threads);
  write_with_state(folder_ / (finished ? files::final : files::checkpoint), left, time, setup_);
}

void ClusterOutputs::log(const ClusterStage& stage, double time) {
  if (logged_stage_ == &stage && logged_time_ == time) return;
  const cluster::Snapshot& snapshot = setup_.simulation.snapshot();
  quantities_ = measure_quantities(setup_, snapshot, conservation_);
  std::vector<Quantity> row = {{"step", setup_.simulation.counts().block_steps}, {"time", time}};
  row.insert(row.end(), quantities_.begin(), quantities_.end());
  log_.write(stage.label, row);
  field_energy_ = snapshot.field_energy;
  logged_stage_ = &stage;
  logged_time_ = time;
}

void ClusterOutputs::frame(double time) {
  if (framed_time_ == time) return;
  const Survivors left = survivors_of(setup_.simulation.snapshot(), setup_.ids);
  if (!frames_) frames_.emplace(folder_ / files::frames);
  frames_->append(left.bodies, left.ids, time, setup_.simulation.counts().block_steps);
  framed_time_ = time;
}

}  // namespace warpstep::run
