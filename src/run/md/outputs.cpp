#include "run/md/outputs.hpp"

#include <algorithm>
#include <array>

#include "run/state_chunk.hpp"

namespace warpstep::run {
namespace {

/// Raised whenever a chunk under warpstep/state changes its meaning.
constexpr std::uint32_t state_version = 1;

bool due(std::int64_t step, std::int64_t every) { return every > 0 && step % every == 0; }

std::vector<Quantity> log_quantities(std::int64_t step, double time,
                                     const md::Observables& observables, int dimensions) {
  std::vector<Quantity> quantities = name_quantities(observables);
  quantities.insert(quantities.begin(), {{"step", step}, {"time", time}});
  quantities.push_back({"W", observables.virial / dimensions});
  constexpr std::array names = {"pxx", "pyy", "pzz", "pxy", "pxz", "pyz"};
  for (std::size_t part = 0; part < names.size(); ++part) {
    quantities.push_back({names[part], observables.pressure_tensor[part]});
  }
  return quantities;
}

std::array<double, 6> edges_of(const Box& box) {
  return {box.lx, box.ly, box.lz, box.xy, box.xz, box.yz};
}

void write_with_state(const std::filesystem::path& path, const Configuration& configuration,
                      const md::State& state, double time, std::string_view device) {
  const std::array version = {state_version};
  const std::array units = {state.units.length, state.units.mass, state.units.time};
  const std::array<std::uint8_t, 1> bits = {
      static_cast<std::uint8_t>(state.precision == Precision::mixed ? 32 : 64)};
  const std::array box = edges_of(state.box);
  const std::array frame = edges_of(state.frame);
  const std::array centre = {state.frame_centre};
  const std::array stage_start = {state.stage_start};
  const std::array friction = {state.friction};
  const std::array<std::int32_t, 1> exponent = {state.force_exponent};
  const std::array times = {time};
  const std::vector<std::uint8_t> device_text(device.begin(), device.end());

  std::vector<io::gsd::Chunk> chunks = {state_chunk("version", version),
                                        state_chunk("units", units),
                                        state_chunk("bits", bits),
                                        state_chunk("box", box),
                                        state_chunk("frame", frame),
                                        state_chunk("frame_centre", centre),
                                        state_chunk("stage_start", stage_start),
                                        state_chunk("friction", friction),
                                        state_chunk("force_exponent", exponent),
                                        state_chunk("time", times),
                                        state_chunk("device", device_text)};
  md::State::for_each_field(state, [&](std::string_view name, const auto& column) {
    chunks.push_back(state_chunk(name, column));
  });
  io::GsdWriter(path, io::GsdWriter::Precision::exact).append(configuration, chunks);
}

}  // namespace

std::vector<Quantity> name_quantities(const md::Observables& observables) {
  return {{"potential_energy", observables.potential_energy},
          {"kinetic_energy", observables.kinetic_energy},
          {"total_energy", observables.potential_energy + observables.kinetic_energy},
          {"virial", observables.virial},
          {"pressure", observables.pressure},
          {"temperature", observables.temperature},
          {"degrees_of_freedom", observables.degrees_of_freedom},
          {"volume", observables.volume}};
}

MdOutputs::MdOutputs(const OutputFolder& folder, md::Simulation& simulation)
    : folder_(folder), simulation_(simulation), log_(folder / files::log) {}

std::int64_t MdOutputs::steps_to_next(const MdStage& stage) const {
  const std::int64_t step = simulation_.step();
  std::int64_t steps = stage.last_step() - step;
  for (const std::int64_t every : {stage.schedule.log_every, stage.schedule.frames_every}) {
    if (every > 0) steps = std::min(steps, every - step % every);
  }
  return steps;
}

void MdOutputs::at_start(const MdStage& stage) {
  if (logged_stage_ == nullptr) log(stage);
  if (stage.schedule.frames_every > 0 && !frames_) frame(stage);
  if (due(simulation_.step(), stage.schedule.frames_every)) frame(stage);
}

void MdOutputs::after_steps(const MdStage& stage, bool last) {
  if (last || due(simulation_.step(), stage.schedule.log_every)) log(stage);
  if (due(simulation_.step(), stage.schedule.frames_every)) frame(stage);
}

void MdOutputs::write_end(const MdStage& stage, bool finished, std::string_view device) {
  const Configuration configuration = simulation_.configuration();
  write_with_state(folder_ / (finished ? files::final : files::checkpoint), configuration,
                   simulation_.state(), stage.time_at(simulation_.step()), device);
  if (finished && stage.schedule.xyz)
    io::XyzWriter(folder_ / files::final_xyz).append(configuration);
}

void MdOutputs::log(const MdStage& stage) {
  const std::int64_t step = simulation_.step();
  if (logged_stage_ == &stage && logged_step_ == step) return;
  observables_ = simulation_.measure();
  const int dimensions = simulation_.workload().frame.dimensions;
  log_.write(stage.label, log_quantities(step, stage.time_at(step), observables_, dimensions));
  logged_stage_ = &stage;
  logged_step_ = step;
}

void MdOutputs::frame(const MdStage& stage) {
  if (framed_step_ == simulation_.step()) return;
  const Configuration configuration = simulation_.configuration();
  if (!frames_) frames_.emplace(folder_ / files::frames);
  frames_->append(configuration);
  if (stage.schedule.xyz) {
    if (!xyz_frames_) xyz_frames_.emplace(folder_ / files::frames_xyz);
    xyz_frames_->append(configuration);
  }
  framed_step_ = simulation_.step();
}

}  // namespace warpstep::run
