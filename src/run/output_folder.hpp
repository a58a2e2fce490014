#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <string_view>

#include "run/field.hpp"
#include "run/settings.hpp"
#include "warpstep/run.hpp"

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
inline constexpr std::string_view frames_dump = "frames.lammpstrj";
inline constexpr std::string_view rdf = "rdf.csv";
inline constexpr std::string_view stress_autocorrelation = "stress_autocorrelation.csv";
inline constexpr std::string_view final_csv = "final.csv";
inline constexpr std::string_view events = "events.csv";
inline constexpr std::string_view tracers = "tracers.csv";
inline constexpr std::string_view systems = "systems.csv";
inline constexpr std::string_view transits = "transits.csv";
inline constexpr std::string_view rv = "rv.csv";
inline constexpr std::string_view elements = "elements.csv";
inline constexpr std::string_view extremes = "extremes.csv";
inline constexpr std::string_view snapshots = "snapshots.csv";
inline constexpr std::string_view final_swarm = "final.txt";
inline constexpr std::array of_any_run = {settings,   summary, log,       tuning,    frames,
                                          frames_xyz, final,   final_xyz, checkpoint};
inline constexpr std::array of_gravity = {final_csv, events,   tracers,  systems,   transits,
                                          rv,        elements, extremes, snapshots, final_swarm};
}  // namespace files

/// `[output] folder`, and the rules that keep earlier results safe.
class OutputFolder {
 public:
  /// Touches nothing. Throws InputError if the run may not write there.
  OutputFolder(Settings& settings, bool overwrite);

  /// Makes the folder, removes earlier results, writes run.toml, calls `run` and writes its
  /// summary. Call it once all input has been validated: whatever `run` throws becomes a RunError.
  [[nodiscard]] Summary fill(const Observer& observer, const std::function<Summary()>& run) const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const {
    return path_ / name;
  }

 private:
  [[nodiscard]] Words results(const std::filesystem::path& folder) const;
  void check() const;
  void open() const;

  Settings& settings_;
  Field field_;
  std::filesystem::path path_;
  bool overwrite_;
};

}  // namespace warpstep::run
