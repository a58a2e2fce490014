// The starts that clusters and ensembles take from files. Each function is given `[system]`, whose
// keys the caller has allowed, and the folder that paths start from. All throw InputError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "core/bodies.hpp"
#include "core/orbit.hpp"
#include "io/systems.hpp"
#include "run/field.hpp"
#include "run/gravity/units.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// `own` and the keys that are read here: file, columns, G, units, angles, elements and time.
[[nodiscard]] Words with_start_keys(Words own);

/// `angles`, which is required: the radians in one of the user's units.
[[nodiscard]] double read_angle_unit(const Field& table);
/// `elements`, which is required.
[[nodiscard]] Convention read_convention(const Field& table);

struct ClusterStart {
  Bodies bodies;
  std::vector<std::int64_t> ids;  ///< The file's, or else the rows from 0.
  double time = 0;                ///< `time`, or else the file's, or else 0.
  Units units;
  std::filesystem::path file;
};

[[nodiscard]] ClusterStart read_cluster_start(const Field& table, const std::filesystem::path& base,
                                              Observer& observer);

/// Appends massless bodies from the table at `file`, whose rows are a `host` (a star's id) and
/// elements about it, in the unit `angles`. Their ids are the table's, or else follow the largest
/// in `start`. Returns the place in `start.bodies` of each one's host.
std::vector<std::size_t> add_tracers(const Field& table, const std::filesystem::path& file,
                                     ClusterStart& start, Observer& observer);

struct EnsembleStart {
  /// Each has 1 to 64 bodies. `time` replaces the file's times, which default to 0.
  io::Systems systems;
  Units units;
  std::filesystem::path file;
  /// If the file is the elements of one system, a template: its planets' as given, in radians.
  std::vector<Elements> elements;
};

[[nodiscard]] EnsembleStart read_ensemble_start(const Field& table,
                                                const std::filesystem::path& base,
                                                Observer& observer);

}  // namespace warpstep::run
