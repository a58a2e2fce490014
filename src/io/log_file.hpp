#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpstep::io {

/// The rows of one stage, as columns of one length. An empty cell is NaN.
struct LogStage {
  std::string label;
  std::vector<std::string> names;
  std::vector<std::vector<double>> columns;
};

struct LogFile {
  std::vector<LogStage> stages;  ///< At least one, and each has a row.
  std::vector<std::string> warnings;
  std::string units;  ///< As a log of LAMMPS echoes them; otherwise empty.
};

/// A table of numbers, whose stages are told by a column `stage` if it has one; or a log of LAMMPS,
/// whose runs are stages from 0. Columns of text are passed over. Throws InputError.
[[nodiscard]] LogFile read_log(const std::filesystem::path& path);

}  // namespace warpstep::io
