#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "core/bodies.hpp"
#include "io/body_file.hpp"
#include "io/gsd_writer.hpp"
#include "io/systems.hpp"

namespace warpstep::io {

/// Frames of gravitating bodies in the HOOMD schema, with doubles, ids, radii and the time beside
/// its floats, so that a frame reads back exactly as a start. Failures throw RunError.
class GravityWriter {
 public:
  explicit GravityWriter(const std::filesystem::path& path, Existing existing = Existing::replace)
      : file_(path, GsdWriter::Precision::exact, existing) {}

  /// A cluster. The number of bodies may change from frame to frame. Name `extra` chunks
  /// `warpstep/state/...`.
  void append(const Bodies& bodies, std::span<const std::int64_t> ids, double time,
              std::int64_t step, std::span<const gsd::Chunk> extra = {});
  /// An ensemble: all systems in one frame, with their sizes, labels and times.
  void append(Systems systems, std::int64_t step, std::span<const gsd::Chunk> extra = {});

 private:
  void append_frame(Bodies bodies, std::span<const std::int64_t> ids, std::span<const double> times,
                    std::int64_t step, std::vector<gsd::Chunk> chunks);

  GsdWriter file_;
};

/// Fills in `file` from a frame, by default the last, whoever wrote it. Throws InputError.
void read_gravity_frame(const gsd::ContainerReader& container, std::optional<std::uint64_t> index,
                        BodyFile& file);

/// Whether GravityWriter wrote the file.
[[nodiscard]] bool holds_gravity_frames(const gsd::ContainerReader& container);

/// In the first frame; zero unless that is an ensemble's.
[[nodiscard]] std::int64_t count_systems(const gsd::ContainerReader& container);

}  // namespace warpstep::io
