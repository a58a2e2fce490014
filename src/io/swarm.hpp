// The text and binary snapshots of Swarm-NG (Dindar et al. 2013, New Astronomy 23, 6).
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "io/line_reader.hpp"
#include "io/systems.hpp"

namespace warpstep::io {

/// The first word of a text snapshot.
inline constexpr std::string_view swarm_tag = "SwarmDataFile";

/// Both throw InputError, with the system and the line or byte.
[[nodiscard]] Systems read_swarm_text(LineReader& source);
[[nodiscard]] Systems read_swarm_binary(LineReader& source);

/// Whether a file's first bytes can be the four counts of a binary snapshot, which has no tag.
[[nodiscard]] bool begins_like_swarm_binary(std::string_view bytes);

/// Whether a label can be written as it is.
[[nodiscard]] bool is_swarm_id(const std::string& label);

/// Whether the format can hold these: there are some, and all have as many bodies.
[[nodiscard]] bool fits_swarm(const Systems& systems);

/// Numbers read back exactly. Systems are numbered from 0 unless every label is an integer, and
/// are active where `swarm.states` is empty. Requires `fits_swarm`. Throws RunError.
void write_swarm_text(const std::filesystem::path& path, const Systems& systems);

}  // namespace warpstep::io
