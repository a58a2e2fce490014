#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "cluster/model.hpp"
#include "cluster/models/sphere.hpp"
#include "run/cluster/tracer_clouds.hpp"
#include "run/field.hpp"
#include "run/gravity/start.hpp"
#include "warpstep/run.hpp"

namespace warpstep::run {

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

  [[nodiscard]] bool has_radii() const { return radius || !start.bodies.radii.empty(); }
  /// About the time that a star takes to cross the system; 1 if there is none.
  [[nodiscard]] double dynamical_time() const;
};

/// Paths start from `base`. A system whose bodies would not fit in the host's memory is refused.
ClusterSource read_cluster_source(const Field& root, const std::filesystem::path& base,
                                  Observer& observer);

struct Population {
  cluster::System system;
  /// The tracers that were started about a star come last, and these are the rows of their stars.
  std::vector<std::size_t> first_hosts;
};

/// A model is scaled exactly only with a device. Throws InputError.
Population populate(ClusterSource source, Precision precision, const std::optional<Device>& device,
                    Observer& observer);

}  // namespace warpstep::run
