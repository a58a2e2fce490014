#include "run/checkpoint_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <span>
#include <system_error>
#include <utility>

#include "io/gsd_container.hpp"
#include "io/output_file.hpp"
#include "io/seal.hpp"
#include "run/files.hpp"
#include "run/log.hpp"

namespace warpstep::run {
namespace {

namespace fs = std::filesystem;

/// Raised whenever a chunk under warpstep/state/checkpoint changes its meaning.
constexpr std::uint32_t ledger_version = 1;
constexpr std::string_view ledger_version_name = "checkpoint/version";

/// A trajectory's header, its empty index and the step of its first frame.
constexpr std::size_t trajectory_head_size = sizeof(io::gsd::Header) + 64 + sizeof(std::uint64_t);

std::string bytes_in(const fs::path& file, std::uint64_t begin, std::uint64_t end) {
  std::ifstream stream(file, std::ios::binary);
  std::string bytes(end - begin, '\0');
  stream.seekg(static_cast<std::streamoff>(begin));
  bytes.resize(stream.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

Extent extent_of(const fs::path& file, std::uint64_t size) {
  constexpr std::uint64_t tail_size = 64;
  const std::string name = file.filename().string();
  if (name == files::frames) return {name, size, bytes_in(file, 0, trajectory_head_size), ""};
  const bool may_gain_columns = name == files::log || name == files::tuning;
  return {name, size, may_gain_columns ? read_header(file) : "",
          bytes_in(file, size - std::min(size, tail_size), size)};
}

/// Whether the file is the one that was measured, with at least as much in it.
bool has_only_grown(const fs::path& file, const Extent& earlier) {
  if (fs::file_size(file) < earlier.size) return false;
  const Extent present = extent_of(file, earlier.size);
  if (earlier.name == files::frames) {
    const std::size_t changing = std::min(earlier.head.size(), sizeof(io::gsd::Header));
    return present.head.substr(changing).starts_with(earlier.head.substr(changing));
  }
  // A stage that was added since may have given the log more columns.
  return present.head == earlier.head
             ? present.tail == earlier.tail
             : would_end_in(file, earlier.head, earlier.size, earlier.tail);
}

std::optional<Checkpoint> read_if_sound(const fs::path& file) {
  if (!io::is_sealed(file)) return std::nullopt;
  Checkpoint checkpoint{.file = file, .ledger = {}, .state = Archive::from_file(file)};
  checkpoint.ledger.serialize(checkpoint.state);
  return checkpoint;
}

/// Such a file is a whole frame with a state, and has neither a seal nor a ledger.
bool predates_resuming(const fs::path& file) {
  try {
    const io::gsd::ContainerReader frames(file);
    const auto begins = [&](std::string_view prefix) {
      return std::ranges::any_of(frames.chunk_names(),
                                 [&](const std::string& name) { return name.starts_with(prefix); });
    };
    return begins("warpstep/state/") && !begins("warpstep/state/checkpoint/");
  } catch (const InputError&) {
    return false;
  }
}

/// Why the output cannot be put back as the checkpoint knew it; empty if it can.
std::string obstacle_to(const Checkpoint& checkpoint) {
  for (const Extent& extent : checkpoint.ledger.extents) {
    const fs::path file = checkpoint.file.parent_path() / extent.name;
    if (extent.name == files::tuning || !fs::exists(file) || has_only_grown(file, extent)) continue;
    return fmt::format("{} no longer holds what it did when {} was written.", file.string(),
                       checkpoint.file.filename().string());
  }
  return "";
}

}  // namespace

void Ledger::serialize(Archive& archive) {
  archive.version(ledger_version_name, ledger_version);
  archive("checkpoint/stage", place.stage);
  archive("checkpoint/step", place.step);
  archive("checkpoint/fixed_length", place.fixed_length);
  archive("checkpoint/settings", settings);
  archive("checkpoint/device_kind", device_kind);
  archive("checkpoint/build", build);
  for (std::size_t index = 0;; ++index) {
    const std::string name = fmt::format("checkpoint/input/{}", index);
    if (archive.loading() && archive.has(name)) inputs.emplace_back();
    if (index == inputs.size()) break;
    archive(name, inputs[index]);
  }
  for (const std::string_view name : files::growing) {
    if (archive.loading() && archive.has(fmt::format("checkpoint/size/{}", name))) {
      extents.emplace_back().name = name;
    }
  }
  for (Extent& extent : extents) {
    archive("checkpoint/size/" + extent.name, extent.size);
    archive("checkpoint/head/" + extent.name, extent.head);
    archive("checkpoint/tail/" + extent.name, extent.tail);
  }
}

std::vector<Extent> measure_extents(const fs::path& folder, const Words& names) {
  std::vector<Extent> extents;
  for (const std::string_view name : files::growing) {
    if (std::ranges::count(names, name) == 0) continue;
    std::error_code missing;
    const std::uint64_t size = fs::file_size(folder / name, missing);
    if (!missing) extents.push_back(extent_of(folder / name, size));
  }
  return extents;
}

void keep_as_previous(const fs::path& folder) {
  const fs::path newest = folder / files::checkpoint;
  const fs::path previous = folder / files::previous_checkpoint;
  std::error_code error;
  if (!fs::exists(newest, error)) return;
  // With a second name, checkpoint.gsd is never missing. Not every file system has them.
  fs::remove(previous, error);
  fs::create_hard_link(newest, previous, error);
  if (error) io::replace_file(newest, previous);
}

std::optional<Checkpoint> find_checkpoint(const fs::path& folder, Observer& observer) {
  std::vector<std::string> faults;
  bool output_is_short = false;
  for (const std::string_view name : {files::checkpoint, files::previous_checkpoint}) {
    const fs::path file = folder / name;
    if (!fs::exists(file)) continue;
    std::optional<Checkpoint> checkpoint = read_if_sound(file);
    if (!checkpoint && faults.empty() && predates_resuming(file)) refuse_to_resume_from(file);
    const std::string fault =
        checkpoint ? obstacle_to(*checkpoint)
                   : fmt::format("{} is damaged: its checksum does not match.", file.string());
    if (!fault.empty()) {
      faults.push_back(fault);
      output_is_short |= checkpoint.has_value();
      continue;
    }
    if (!faults.empty()) {
      observer.warn(fmt::format("{} Using the previous checkpoint, {}.", faults.front(), name));
    }
    return checkpoint;
  }
  if (faults.size() > 1 || output_is_short) {
    throw InputError(fmt::format(
        "No checkpoint can be used. {} {}, or {}.", fmt::join(faults, " "),
        output_is_short ? "Restore that output or move it away" : "Restore one from a backup",
        start_anew));
  }
  if (!faults.empty()) observer.warn(faults.front() + " There is no previous checkpoint.");
  return std::nullopt;
}

void refuse_to_resume_from(const fs::path& file) {
  throw InputError(fmt::format(
      "{} has the state of a run, but no record of its stage and output, which resuming needs. "
      "Nothing has been changed. To go on from it, start a run in another folder with this file as "
      "system.file, and with the stages that are left.",
      file.string()));
}

std::vector<Checkpoint> sound_checkpoints(const fs::path& folder) {
  std::vector<Checkpoint> sound;
  for (const std::string_view name : {files::checkpoint, files::previous_checkpoint}) {
    std::optional<Checkpoint> checkpoint = read_if_sound(folder / name);
    if (checkpoint && obstacle_to(*checkpoint).empty()) sound.push_back(std::move(*checkpoint));
  }
  return sound;
}

void roll_back(const fs::path& folder, const Checkpoint& checkpoint) {
  if (checkpoint.file.filename() != files::checkpoint) {
    io::replace_file(checkpoint.file, folder / files::checkpoint);
  }
  for (const Extent& extent : checkpoint.ledger.extents) {
    const fs::path path = folder / extent.name;
    if (!fs::exists(path)) continue;
    // Older checkpoints have no header for the tuner's trials.
    const bool has_header =
        extent.name == files::log || (extent.name == files::tuning && !extent.head.empty());
    if (has_header && read_header(path) != extent.head) {
      rewrite_columns(path, extent.head);
    }
    io::OutputFile file(path, io::Existing::keep);
    // The header first, so that it never points past the end.
    file.overwrite(0, std::as_bytes(std::span(extent.head)));
    file.resize(std::min(extent.size, file.size()));
  }
}

}  // namespace warpstep::run
