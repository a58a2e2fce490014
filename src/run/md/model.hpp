#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "md/model.hpp"
#include "run/footprint.hpp"
#include "run/md/stages.hpp"
#include "run/md/system.hpp"
#include "run/settings.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// A run file of kind "md", validated.
struct MdModel {
  Precision precision = Precision::mixed;
  System system;
  std::vector<MdStage> stages;

  [[nodiscard]] std::int64_t steps() const { return total_steps(stages); }
};

/// Reads all but `[plan]` and the output folder, and writes the defaults that it used into
/// `settings`. Stepping `on_host` takes more of the host's memory. Throws InputError.
MdModel read_md_model(Settings& settings, bool on_host, Observer& observer, Seating seating = {});

// Its two parts, for scripts, which give the particles as a frame and the stages one at a time.
System read_md_system(const Field& root, const std::filesystem::path& base, bool on_host,
                      Observer& observer, std::optional<io::Frame> given = {},
                      Seating seating = {});
std::vector<MdStage> read_md_stages(const Field& root, const System& system,
                                    const std::filesystem::path& base, Observer& observer,
                                    const std::optional<Sequel>& sequel = {});

}  // namespace warpstep::run
