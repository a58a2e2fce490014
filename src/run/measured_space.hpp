#pragma once

#include <filesystem>

#include "warpstep/tune/replay.hpp"

namespace warpstep::run {

/// A CSV table with a header: a column for each knob, and one named `time` or `time_ms` or the
/// like, which is empty where the plan failed. Throws InputError, which names the line.
tune::MeasuredSpace read_measured_space(const std::filesystem::path& file);

}  // namespace warpstep::run
