#pragma once

#include <array>
#include <filesystem>
#include <string_view>

#include "run/field.hpp"
#include "run/settings.hpp"

namespace warpstep::run {

/// Every file that a run may write, and so all that --overwrite may remove.
namespace files {
inline constexpr std::string_view settings = "run.toml";
inline constexpr std::string_view summary = "summary.json";
inline constexpr std::string_view log = "log.csv";
inline constexpr std::string_view tuning = "tuning.csv";
inline constexpr std::string_view frames = "frames.gsd";
inline constexpr std::string_view frames_xyz = "frames.xyz";
inline constexpr std::string_view final = "final.gsd";
inline constexpr std::string_view final_xyz = "final.xyz";
inline constexpr std::string_view checkpoint = "checkpoint.gsd";
inline constexpr std::array all = {settings,   summary, log,       tuning,    frames,
                                   frames_xyz, final,   final_xyz, checkpoint};
}  // namespace files

/// `[output] folder`, and the rules that keep earlier results safe.
class OutputFolder {
 public:
  /// Touches nothing. Throws InputError if the run may not write there. `start_file` may be empty.
  OutputFolder(Settings& settings, std::filesystem::path start_file, bool overwrite);

  /// Makes the folder, removes earlier results and writes run.toml. Call it once all input has been
  /// validated.
  void open() const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const {
    return path_ / name;
  }

 private:
  void check() const;

  const Settings& settings_;
  Field field_;
  std::filesystem::path path_;
  std::filesystem::path start_file_;
  bool overwrite_;
};

}  // namespace warpstep::run
