#include "io/read.hpp"

#include <utility>

namespace warpstep::io {

Frame read_start(const std::filesystem::path& path, const ReadOptions& options) {
  Trajectory trajectory(path, options);
  std::optional<Frame> frame = trajectory.last();
  if (!frame) throw InputError(path.string() + ": the file has no frames.");
  frame->warnings = trajectory.warnings();
  return *std::move(frame);
}

}  // namespace warpstep::io
