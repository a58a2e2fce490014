#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/frame_writer.hpp"
#include "md/state.hpp"
#include "run/md/sampling.hpp"
#include "run/output_folder.hpp"

namespace warpstep::run {

/// frames.gsd and its copies in other formats. Each file is made with its first frame.
class FrameFiles {
 public:
  explicit FrameFiles(const OutputFolder& folder) : folder_(folder) {}

  /// Writes the chosen fields of the particles `ids`, which rise; of all, if there is no list.
  void append(io::Frame frame, const Sampling& sampling, const std::vector<std::int64_t>* ids);

 private:
  const OutputFolder& folder_;
  std::map<std::string_view, std::unique_ptr<io::FrameWriter>> writers_;
};

/// A GSD file of one exact frame, with the integrator's state in chunks under warpstep/state.
void write_with_state(const std::filesystem::path& path, const io::Frame& frame,
                      const md::State& state, std::string_view device);

}  // namespace warpstep::run
