#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "cluster/model.hpp"
#include "cluster/models/sphere.hpp"
#include "cluster/workload.hpp"
#include "run/cluster/tracer_clouds.hpp"
#include "run/field.hpp"
#include "run/gravity/start.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

/// The start, a snapshot and a checkpoint on its way out, beside what the engine holds.
inline constexpr double cluster_bytes_for_a_body = cluster::bytes_for_a_body + 400;

/// `[system]` and `[[tracers]]`, validated. A model is not drawn yet, so a mistake further down the
/// run file is reported at once, however large it is.
struct ClusterSource {
  Field table;
  ClusterStart start{};  ///< For a model, only the time and the units.
  std::optional<cluster::Sphere> sphere{};
  double softening = 0;
  double tracer_mass = 0;
  std::optional<double> radius{};  ///< Of every star.
  std::filesystem::path tracer_file{};
  std::vector<TracerCloud> clouds{};
  std::size_t size = 0;  ///< All bodies but those of the tracer file.

  [[nodiscard]] bool has_radii() const { return radius || !start.bodies.radii.empty(); }
  /// With no bodies.
  [[nodiscard]] cluster::System constants(Precision precision) const;
  /// About the time that a star takes to cross the system; 1 if there is none.
  [[nodiscard]] double dynamical_time() const;
};

/// Paths start from `base`. A system whose bodies would not fit in the host's memory is refused.
/// Bodies that are `given` take the place of a file's.
ClusterSource read_cluster_source(const Field& root, const std::filesystem::path& base,
                                  Observer& observer, std::optional<ClusterStart> given = {});

/// Tracers get none.
void give_stars_radius(Bodies& bodies, double radius, double tracer_mass);

struct Population {
  cluster::System system;
  /// For each row, that of the star about which it was started, or -1. Empty if there are none.
  std::vector<std::int64_t> first_hosts;
};

/// A model is scaled exactly only with a device. Throws InputError.
Population populate(ClusterSource source, Precision precision, const std::optional<Device>& device,
                    Observer& observer, const cluster::GivesUp& gives_up = {},
                    parallel::Communicator* ranks = nullptr);

}  // namespace warpstep::run
