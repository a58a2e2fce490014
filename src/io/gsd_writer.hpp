#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "core/configuration.hpp"
#include "io/gsd_chunk.hpp"
#include "io/gsd_container.hpp"

namespace warpstep::io {

/// Writes frames in the HOOMD schema. The file is readable after every frame, even if the process
/// is killed in the middle of the next. Failures throw RunError with the cause.
class GsdWriter {
 public:
  enum class Precision {
    /// The schema's floats, and doubles only where floats cannot hold the values, as in SI units.
    single,
    /// Doubles beside the floats, so that `read_start` gives back the configuration bit for bit.
    exact,
  };

  /// Creates the file, or empties it.
  explicit GsdWriter(const std::filesystem::path& path, Precision precision = Precision::single);

  /// `configuration` must have a box. As the schema requires, particles beyond a periodic face are
  /// wrapped, and their images count it. Name `extra` chunks `warpstep/state/...`.
  void append(const Configuration& configuration, std::span<const gsd::Chunk> extra = {});

 private:
  /// Readers take a chunk that a frame lacks from the first frame.
  struct FirstFrame {
    std::vector<std::uint32_t> types;
    std::vector<double> masses;
    bool has_velocities = false;
    bool has_images = false;
  };

  void write_box(const Box& box);
  void write_particles(const Configuration& configuration);

  gsd::ContainerWriter file_;
  Precision precision_;
  FirstFrame first_;
};

}  // namespace warpstep::io
