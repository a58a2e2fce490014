#pragma once

#include <cstddef>
#include <cstdint>

#include "core/stopwatch.hpp"
#include "run/checkpoint_archive.hpp"
#include "run/output_folder.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// When a run writes its checkpoints, and how. Every kind of run steps like this:
///
///     while (!stage_ended && !observer.stop_requested()) {
///       step until some output is due, a stop is requested or checkpoints.due();
///       write that output;
///       if (checkpoints.due()) checkpoints.write(...);
///     }
///     if (!stage_ended || checkpoints.due_at_stage_end(last)) checkpoints.write(...);
///     write what a stage's end, or a stop, adds to the output;
///
/// A checkpoint thus comes before a stage's closing output, and a run that resumes from it may
/// make the stage longer.
class Checkpoints {
 public:
  using WriteFrame = OutputFolder::WriteFrame;

  Checkpoints(const OutputFolder& folder, const Observer& observer);

  /// Begins a stage, whose own `output` may set another `checkpoint_seconds`.
  void enter_stage(std::size_t stage);

  /// By the timer or the observer's wish. Cheap enough to ask between batches.
  [[nodiscard]] bool due() const;
  /// Always after the `last` stage. After others, unless they are so many and so short that their
  /// checkpoints would slow the run.
  [[nodiscard]] bool due_at_stage_end(bool last) const;

  /// Adds the settings and the lengths of `files::growing`, which must hold all output so far.
  /// Throws RunError, and then leaves the earlier checkpoints as they were.
  void write(Archive state, const Place& place, const WriteFrame& write_frame);

 private:
  const OutputFolder& folder_;
  const Observer& observer_;
  double interval_ = 0;  ///< Zero is never.
  int requests_served_;
  std::int64_t written_ = 0;
  double cost_ = 0;  ///< The seconds that the last one took.
  Stopwatch since_last_;
};

}  // namespace warpstep::run
