#include "io/gravity_gsd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/cell.hpp"
#include "io/gsd_reader.hpp"
#include "io/text.hpp"

namespace warpstep::io {
namespace {

using gsd::chunk_of;

// A frame has its own of each: none is taken from the first frame.
constexpr std::string_view id_chunk = "warpstep/id";
constexpr std::string_view radius_chunk = "warpstep/radius";
constexpr std::string_view time_chunk = "warpstep/time";
constexpr std::string_view size_chunk = "warpstep/system/size";
constexpr std::string_view label_chunk = "warpstep/system/label";
constexpr std::string_view state_chunk = "warpstep/system/state";

/// Our chunks of one frame.
class Extras {
 public:
  Extras(const gsd::ContainerReader& file, std::uint64_t frame) : file_(file), frame_(frame) {}

  template <class T>
  [[nodiscard]] std::vector<T> any(std::string_view name) const {
    const gsd::Entry* entry = file_.find(frame_, name);
    return entry == nullptr ? std::vector<T>{} : file_.read<T>(*entry);
  }

  /// None, or `count`.
  template <class T>
  [[nodiscard]] std::vector<T> each(std::string_view name, std::size_t count) const {
    std::vector<T> values = any<T>(name);
    require(values.empty() || values.size() == count, name);
    return values;
  }

  void require(bool sound, std::string_view name) const {
    if (sound) return;
    file_.fail(
        fmt::format("frame {}: {} does not fit the particles. The file is damaged.", frame_, name));
  }

 private:
  const gsd::ContainerReader& file_;
  std::uint64_t frame_;
};

void read_systems(const Extras& extras, BodyFile& file) {
  const auto sizes = extras.any<std::uint32_t>(size_chunk);
  if (sizes.empty()) return;
  Systems& systems = file.systems;
  file.names_systems = true;
  systems.first = {0};
  for (const std::uint32_t size : sizes) systems.first.push_back(systems.first.back() + size);
  extras.require(systems.first.back() == systems.bodies.size() && std::ranges::min(sizes) > 0,
                 size_chunk);
  const auto letters = extras.any<char>(label_chunk);
  const auto labels = split({letters.data(), letters.size()}, "\n");
  extras.require(labels.size() == sizes.size(), label_chunk);
  systems.labels.assign(labels.begin(), labels.end());
  for (const std::int32_t state : extras.each<std::int32_t>(state_chunk, sizes.size())) {
    extras.require(is_swarm_state(state), state_chunk);
    systems.swarm.states.push_back(static_cast<SwarmState>(state));
  }
}

}  // namespace

void GravityWriter::append(const Bodies& bodies, std::span<const std::int64_t> ids, double time,
                           std::int64_t step, std::span<const gsd::Chunk> extra) {
  append_frame(bodies, ids, {&time, 1}, step, {extra.begin(), extra.end()});
}

void GravityWriter::append(Systems systems, std::int64_t step, std::span<const gsd::Chunk> extra) {
  std::vector<std::uint32_t> sizes;
  std::string labels;
  for (std::size_t system = 0; system < systems.size(); ++system) {
    sizes.push_back(static_cast<std::uint32_t>(systems.bodies_in(system)));
    labels += systems.labels[system] + '\n';
  }
  std::vector<gsd::Chunk> chunks(extra.begin(), extra.end());
  chunks.push_back(chunk_of<std::uint32_t>(size_chunk, sizes));
  chunks.push_back(chunk_of<std::uint8_t>(label_chunk, labels));
  chunks.push_back(chunk_of<std::int32_t>(state_chunk, systems.swarm.states));
  append_frame(std::move(systems.bodies), systems.ids, systems.times, step, std::move(chunks));
}

void GravityWriter::append_frame(Bodies bodies, std::span<const std::int64_t> ids,
                                 std::span<const double> times, std::int64_t step,
                                 std::vector<gsd::Chunk> chunks) {
  chunks.push_back(chunk_of<std::int64_t>(id_chunk, ids));
  chunks.push_back(chunk_of<double>(radius_chunk, bodies.radii));
  chunks.push_back(chunk_of<double>(time_chunk, times));
  std::erase_if(chunks, [](const gsd::Chunk& chunk) { return chunk.size() == 0; });

  std::vector<std::uint32_t> types(bodies.size());
  std::ranges::transform(bodies.masses, types.begin(), [](double mass) { return mass == 0; });
  file_.append({.step = step,
                .box = enclosing_box(bodies.positions),
                .type_names = {"massive", "tracer"},
                .types = std::move(types),
                .positions = std::move(bodies.positions),
                .images = {},
                .velocities = std::move(bodies.velocities),
                .masses = std::move(bodies.masses)},
               chunks);
}

void read_gravity_frame(const gsd::ContainerReader& container, std::optional<std::uint64_t> index,
                        BodyFile& file) {
  if (container.frames() == 0) container.fail("the GSD file has no frames.");
  const std::uint64_t frame = index.value_or(container.frames() - 1);
  adopt_frame(read_gsd_frame(container, frame, ZeroMass::allowed), file);
  const Extras extras(container, frame);
  read_systems(extras, file);

  Systems& systems = file.systems;
  Bodies& bodies = systems.bodies;
  systems.ids = extras.each<std::int64_t>(id_chunk, bodies.size());
  file.gives_ids = !systems.ids.empty();
  bodies.radii = extras.each<double>(radius_chunk, bodies.size());
  const auto is_finite = [](double value) { return std::isfinite(value); };
  extras.require(
      std::ranges::all_of(bodies.radii, [&](double r) { return is_finite(r) && r >= 0; }),
      radius_chunk);
  systems.times = extras.each<double>(time_chunk, std::max<std::size_t>(systems.size(), 1));
  extras.require(std::ranges::all_of(systems.times, is_finite), time_chunk);
  if (!systems.times.empty()) file.time = systems.times[0];
  systems.times.resize(systems.size());
}

bool holds_gravity_frames(const gsd::ContainerReader& container) {
  return container.names_chunk(id_chunk);
}

std::int64_t count_systems(const gsd::ContainerReader& container) {
  return std::ssize(Extras(container, 0).any<std::uint32_t>(size_chunk));
}

}  // namespace warpstep::io
