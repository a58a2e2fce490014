#include "run/md/frames.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "io/gsd_writer.hpp"
#include "run/state_chunk.hpp"

namespace warpstep::run {
namespace {

/// Raised whenever a chunk under warpstep/state changes its meaning.
constexpr std::uint32_t state_version = 1;

void keep_fields(Configuration& particles, const Fields& fields) {
  if (!fields.velocities) particles.velocities.clear();
  if (!fields.masses) particles.masses.clear();
  if (!fields.diameters) particles.diameters.clear();
  if (fields.topology) return;
  particles.molecules.clear();
  particles.bodies.clear();
  particles.topology = {};
}

/// Keeps the links that have all their members among `ids`, which become rows.
template <std::size_t Size>
void keep_links(Links<Size>& links, const std::vector<std::int64_t>& ids) {
  Links<Size> kept{.type_names = links.type_names};
  for (std::size_t link = 0; link < links.size(); ++link) {
    std::array members = links.members[link];
    const auto renumber = [&](std::uint32_t& member) {
      const auto found = std::ranges::lower_bound(ids, std::int64_t{member});
      const bool there = found != ids.end() && *found == member;
      member = static_cast<std::uint32_t>(found - ids.begin());
      return there;
    };
    if (!std::all_of(members.begin(), members.end(), renumber)) continue;
    kept.types.push_back(links.types[link]);
    kept.members.push_back(members);
  }
  links = std::move(kept);
}

void keep_particles(io::Frame& frame, const std::vector<std::int64_t>& ids) {
  const auto keep = [&](auto& column) {
    if (column.empty()) return;
    for (std::size_t row = 0; row < ids.size(); ++row) column[row] = column[ids[row]];
    column.resize(ids.size());
  };
  Configuration& all = frame.configuration;
  [&](auto&... columns) { (keep(columns), ...); }(all.types, all.positions, all.images,
                                                  all.velocities, all.masses, all.diameters,
                                                  all.molecules, all.bodies, all.forces);
  Topology::for_each_kind(all.topology,
                          [&](auto /*name*/, auto& links) { keep_links(links, ids); });
  frame.ids = ids;
}

std::array<double, 6> edges_of(const Box& box) {
  return {box.lx, box.ly, box.lz, box.xy, box.xz, box.yz};
}

}  // namespace

void FrameFiles::append(io::Frame frame, const Sampling& sampling,
                        const std::vector<std::int64_t>* ids) {
  keep_fields(frame.configuration, sampling.fields);
  if (ids != nullptr) keep_particles(frame, *ids);
  const auto append_to = [&](std::string_view file, io::Format format) {
    std::unique_ptr<io::FrameWriter>& writer = writers_[file];
    if (!writer) writer = io::open_writer(folder_ / file, format);
    writer->append(frame);
  };
  append_to(files::frames, io::Format::gsd);
  if (sampling.xyz) append_to(files::frames_xyz, io::Format::extended_xyz);
  if (sampling.dump) append_to(files::frames_dump, io::Format::lammps_dump);
}

void write_with_state(const std::filesystem::path& path, const io::Frame& frame,
                      const md::State& state, std::string_view device) {
  const std::array version = {state_version};
  const std::array units = {state.units.length, state.units.mass, state.units.time};
  const std::array<std::uint8_t, 1> bits = {
      static_cast<std::uint8_t>(state.precision == Precision::mixed ? 32 : 64)};
  const std::array box = edges_of(state.box);
  const std::array edges = edges_of(state.frame);
  const std::array centre = {state.frame_centre};
  const std::array stage_start = {state.stage_start};
  const std::array synchronized_step = {state.synchronized_step};
  const std::array friction = {state.control.baths[0].friction};
  const auto control =
      std::bit_cast<std::array<double, sizeof(md::Control) / sizeof(double)>>(state.control);
  const std::array<std::int32_t, 1> exponent = {state.force_exponent};
  const std::array chosen_groups = {state.chosen_groups};
  const std::array swaps = {state.swaps_tried, state.swaps_made};
  const std::array time = {frame.time.value()};
  const std::vector<std::uint8_t> device_text(device.begin(), device.end());

  std::vector<io::gsd::Chunk> chunks = {state_chunk("version", version),
                                        state_chunk("units", units),
                                        state_chunk("bits", bits),
                                        state_chunk("box", box),
                                        state_chunk("frame", edges),
                                        state_chunk("frame_centre", centre),
                                        state_chunk("frame_goal", state.frame_goal),
                                        state_chunk("stage_start", stage_start),
                                        state_chunk("synchronized_step", synchronized_step),
                                        state_chunk("friction", friction),
                                        state_chunk("control", control),
                                        state_chunk("force_exponent", exponent),
                                        state_chunk("chosen_groups", chosen_groups),
                                        state_chunk("swaps", swaps),
                                        state_chunk("time", time),
                                        state_chunk("device", device_text)};
  md::State::for_each_field(state, [&](std::string_view name, const auto& column) {
    chunks.push_back(state_chunk(name, column));
  });
  io::GsdWriter(path, io::GsdWriter::Precision::exact).append(frame, chunks);
}

}  // namespace warpstep::run
