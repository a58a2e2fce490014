#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "run/checkpoint_archive.hpp"
#include "run/checkpoint_settings.hpp"
#include "run/field.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// One of `files::growing`, as it was.
struct Extent {
  std::string name;
  std::uint64_t size = 0;
  /// Its first bytes, if the run changes them later: the header of a GSD file, or of a table.
  std::string head;
  std::string tail;  ///< The last bytes of a text, by which an edit of it shows.
};

/// What a checkpoint holds beside the engine's state.
struct Ledger {
  Place place;
  std::string settings;             ///< As TOML.
  std::vector<std::string> inputs;  ///< The fingerprints of the files that the settings name.
  std::string device_kind;          ///< All of a device that the bits depend on.
  std::string build;
  std::vector<Extent> extents;

  void serialize(Archive& archive);
};

struct Checkpoint {
  std::filesystem::path file;
  Ledger ledger;
  Archive state;
};

/// Of those of `names` that grow and are there.
[[nodiscard]] std::vector<Extent> measure_extents(const std::filesystem::path& folder,
                                                  const Words& names);

/// Makes checkpoint.gsd the previous one, for another to take its name. Throws RunError.
void keep_as_previous(const std::filesystem::path& folder);

/// The newest sound checkpoint; nothing if the run is to start afresh. Warns of those that it
/// passes over. Throws InputError if starting afresh would lose a run.
[[nodiscard]] std::optional<Checkpoint> find_checkpoint(const std::filesystem::path& folder,
                                                        Observer& observer);

/// For a checkpoint or a final state that has no ledger. Throws InputError.
[[noreturn]] void refuse_to_resume_from(const std::filesystem::path& file);

/// All that a run could resume from, the newest first.
[[nodiscard]] std::vector<Checkpoint> sound_checkpoints(const std::filesystem::path& folder);

/// Puts the growing files back as they were, and makes `checkpoint` the newest. It may be killed
/// and done again.
void roll_back(const std::filesystem::path& folder, const Checkpoint& checkpoint);

}  // namespace warpstep::run
