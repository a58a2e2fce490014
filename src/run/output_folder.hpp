#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/stopwatch.hpp"
#include "io/output_file.hpp"
#include "run/checkpoint_files.hpp"
#include "run/devices.hpp"
#include "run/field.hpp"
#include "run/files.hpp"
#include "run/folder_contents.hpp"
#include "run/folder_lock.hpp"
#include "run/settings.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// The observer asked for a stop before the folder was opened.
class StoppedBeforeStart : public RunError {
 public:
  StoppedBeforeStart() : RunError("Stopped before the start; nothing was written.") {}
};

/// What a scan asks of the folder of one of its runs.
struct Membership {
  bool in_scan = false;  ///< The scan holds the lock, and its runs may be many and short.
  /// If set, picks the checkpoint to resume from, among the sound ones; nothing is a fresh start.
  std::function<std::optional<std::size_t>(std::span<const Checkpoint>)> choose{};
};

/// `[output] folder`, and the rules that keep earlier results safe.
class OutputFolder {
 public:
  /// Writes a GSD file of one frame, with `state` among its chunks.
  using WriteFrame =
      std::function<void(const std::filesystem::path&, std::span<const io::gsd::Chunk> state)>;

  /// Changes nothing. Throws InputError if the run may not write there.
  /// With `options.resume`, it also finds the newest sound checkpoint and refuses settings that
  /// would change the run so far. `settings` have been read, and hold their defaults.
  OutputFolder(Settings& settings, const RunOptions& options, const ChosenDevice& device,
               Observer& observer, const Membership& membership = {});

  /// The summary of a resumed run that has finished and is asked for nothing more. Return it.
  [[nodiscard]] const std::optional<Summary>& finished() const { return finished_; }
  /// The state to go on from; nothing for a fresh start. Load it before `fill`, so that what is
  /// wrong with it is found before anything is written.
  [[nodiscard]] std::optional<Archive> take_checkpoint();
  /// The checkpoint's, or the start.
  [[nodiscard]] const Place& place() const { return place_; }
  /// For the checkpoint's stage, if it now ends before the checkpoint. Throws InputError.
  [[noreturn]] void refuse_shortened_stage() const;

  /// Makes the folder, removes earlier results or cuts them back, writes run.toml, calls `run` and
  /// writes its summary. Call it once all input has been validated: whatever `run` throws becomes a
  /// RunError.
  [[nodiscard]] Summary fill(const Observer& observer, const std::function<Summary()>& run) const;

  /// See `Checkpoints::write`.
  void write_checkpoint(Archive state, const Place& place, const WriteFrame& write_frame) const;

  /// Zero is never.
  [[nodiscard]] double checkpoint_seconds(std::size_t stage) const { return intervals_.at(stage); }
  [[nodiscard]] bool in_scan() const { return in_scan_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const {
    return path_ / name;
  }

 private:
  void lock() const;
  void find_earlier_run(const Membership& membership, Observer& observer);
  void compare_with(const Checkpoint& checkpoint) const;
  void tell_of(const Checkpoint& checkpoint, Observer& observer) const;
  [[nodiscard]] io::Durable durable() const;
  void check() const;
  void open() const;

  Settings& settings_;
  Field field_;
  std::filesystem::path path_;
  bool may_replace_;
  bool in_scan_;
  int ranks_;
  mutable std::optional<FolderLock> lock_;
  Words results_;  ///< The files that are the run's own.
  Stopwatch age_;

  std::vector<double> intervals_;
  Ledger ledger_;  ///< All of this run's that no checkpoint changes.
  std::optional<Checkpoint> resumed_;
  Place place_;
  std::optional<Summary> finished_;
};

}  // namespace warpstep::run
